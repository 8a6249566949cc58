import { counted, type Expectations, type Finding, type SourceStatus } from "@burnwatch/contract";

/** The larger of `--expect-gpus` and the count in `--expect`. Zero where neither is given. */
export const gpusExpected = (expectGpus = 0, { count = 0 }: Expectations = {}): number => Math.max(expectGpus, count);

/**
 * A card that is not there has no report of its own, so this finding is the host's. A count by sensors holds only while
 * all their `sources` answer. A host with no driver has no source, and so no card.
 */
export function missingGpus(found: number, expected: number, sources: SourceStatus[] = []): Finding[] {
  if (found >= expected || sources.some(({ up }) => !up)) return [];
  const message = `Found ${counted(found, "GPU")} of the ${expected} expected. Compare \`burnwatch devices\` with the cards that are fitted.`;
  return [{ kind: "lost", severity: "fail", blame: "host", message }];
}

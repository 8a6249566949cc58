import { counted, type Finding, type SourceStatus } from "@burnwatch/contract";

/**
 * A card that is not there has no report of its own, so this finding is the host's. A count by sensors holds only while
 * all their `sources` answer. A host with no driver has no source, and so no card.
 */
export function missingGpus(found: number, expected: number, sources: SourceStatus[] = []): Finding[] {
  if (found >= expected || sources.some(({ up }) => !up)) return [];
  const message = `Found ${counted(found, "GPU")} of the ${expected} expected. Compare \`burnwatch devices\` with the cards that are fitted.`;
  return [{ kind: "lost", severity: "fail", blame: "host", message }];
}

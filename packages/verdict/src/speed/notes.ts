import { type Header, type ReferenceKind, type Result, referenceKinds, workName } from "@burnwatch/contract";
import { type Comparison, referenceRates } from "./compare.ts";

export const referencesUsed = (comparisons: Comparison[]): ReferenceKind[] =>
  referenceKinds.filter((kind) => comparisons.some((each) => kind in referenceRates(each)));

/** Where a finished card's speed was not judged, or not fully, and why. */
export function speedNotes(comparisons: Comparison[], { thresholds, references }: Header): string[] {
  function about(matches: (comparison: Comparison) => boolean, sentence: (on: string) => string): string[] {
    const matching = comparisons.filter(matches);
    const names = [...new Set(matching.map(({ result }) => workName(result)))].join(", ");
    if (matching.length === 0) return [];
    return [sentence(matching.length === comparisons.length ? "" : ` on ${names}`)];
  }
  const was =
    (speed: Result["speed"]) =>
    ({ result, targets }: Comparison) =>
      result.speed === speed && (speed !== "short" || targets.length === 0);
  const lacksBaseline = (each: Comparison) =>
    Boolean(each.own && references?.baseline && !each.references.has("baseline"));
  const tooShort = `it takes ${thresholds.speedSeconds} s of undisturbed load after warm-up`;
  return [
    ...about(was("short"), (on) => `Speed was not judged${on}: ${tooShort}.`),
    ...about(was("small"), (on) => `Speed was not judged${on}: the problem is too small to fill the card.`),
    ...about(was("on-battery"), (on) => `Speed was not judged${on}: the host ran on its battery.`),
    ...about(was("host-bound"), (on) => `Speed was not judged${on}: the card kept waiting for its host.`),
    ...about(was("unsteady"), (on) => `The rate was unsteady${on}, though nothing throttled the card.`),
    ...about(lacksBaseline, (on) => `The baseline has nothing to compare this card with${on}.`),
    ...about(
      ({ own, references, targets }) => own !== undefined && references.size + targets.length === 0,
      (on) => `Speed was not judged${on}: there is no figure for its model, and no peer, earlier run or baseline.`,
    ),
  ];
}

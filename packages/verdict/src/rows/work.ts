// The rows that the work decides.
import { type Coverage, counted, inPercent, inRate, type Loss, sum, workName } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { heatOrBrakeShare, throttledShare } from "../result.ts";
import { figureFor, hasOwnPace, isCatalogued } from "../speed/model.ts";
import type { RowContent } from "./row.ts";

/** The facts have them all. */
const shortened = (gaps: string[]): string[] =>
  gaps.length > 5 ? [...gaps.slice(0, 4), `${gaps.length - 4} more`] : gaps;

export function results({ facts, plan, jobs }: Evidence, { skipped }: Coverage): RowContent {
  const works = [...facts.steps, ...jobs];
  const [checks, errors] = [sum(works.map((each) => each.checks)), sum(works.map((each) => each.errors))];
  const reach = facts.steps.find((step) => step.reach)?.reach;
  // A step whose stand-in ran has been made up for.
  const isMadeUp = (index: number) =>
    plan.steps[index + 1]?.standIn && facts.steps.some(({ step }) => step === index + 1);
  const madeUp = plan.steps.filter((_, index) => isMadeUp(index)).map(workName);
  // A sweep of sizes or of pairs is one step to its user.
  const together = new Set(jobs.filter(({ end }) => end?.ending === "completed").map(({ step }) => workName(step)));
  return {
    expected: "every step run, every check right",
    got: [
      counted(facts.steps.filter(({ completed }) => completed).length + together.size, "step"),
      `${errors} of ${checks} checks wrong`,
      reach?.sms !== undefined && `${counted(reach.sms, "SM")} reached`,
    ],
    isCovered: true,
    missing: [...skipped.map(workName).filter((name) => !madeUp.includes(name)), ...shortened(reach?.gaps ?? [])],
  };
}

/** The references that can show a card to be as fast as it should be. The others can only show that it is not. */
const referenceNames: Partial<Record<Loss["reference"], string>> = {
  peers: "its peers",
  fleet: "the fleet",
  baseline: "the baseline",
  history: "its earlier runs",
  catalogue: "its model",
  floor: "its design",
};

const nameOf = (kind: Loss["reference"]): string => referenceNames[kind] ?? "its own rate without throttling";

/** A result beside one reference. `slack` is how far it is from a warning. */
function ratesOf({ comparisons, thresholds }: Evidence) {
  return comparisons.flatMap(({ own, result, references, targets }) =>
    [
      ...[...references].flatMap(([kind, reference]) =>
        own && (referenceNames[kind] || own.sustained < (1 - thresholds.slowWarnRatio) * reference.sustained)
          ? { kind, own, reference, limits: [thresholds.slowWarnRatio], factor: undefined }
          : [],
      ),
      ...targets,
    ].map(({ kind, own, reference, factor, limits: [warn = 0] }) => {
      const [got, expected] = [own.sustained, reference.sustained];
      return { kind, result, factor, got, expected, slack: got / expected - (1 - warn) };
    }),
  );
}

/** What the row expects where no rate could be set beside a reference. */
function expectedUnjudged({ card, comparisons, peers }: Evidence): string {
  const ratesBy = (kind: Loss["reference"]) => `the rates of ${nameOf(kind)}`;
  if (!hasOwnPace(card)) return "no figure for this card";
  if (comparisons.length === 0 && isCatalogued(card)) return ratesBy("catalogue");
  const untimed = comparisons.filter(({ step, own }) => step.comparable && !own);
  const kinds = untimed.map(({ result }) => figureFor(card, result));
  const kind = (["catalogue", "floor"] as const).find((each) => kinds.includes(each));
  if (kind) return ratesBy(kind);
  if (untimed.length > 0 && peers.length > 0) return ratesBy("peers");
  return `no figure for ${isCatalogued(card) ? "these steps" : "this card"}`;
}

/** Shows one rate for arithmetic and one for memory: the one that fell short, or else the highest of the best known. */
export function speed(evidence: Evidence): RowContent {
  const { comparisons, facts } = evidence;
  // That a card runs at the clock that it reports says nothing of its work.
  const rates = ratesOf(evidence).filter(({ factor, slack }) => factor !== "true-clock" || slack < 0);
  type Rate = (typeof rates)[number];
  const isRough = ({ kind, factor }: Rate) => Number(kind === "floor") + Number(!!factor?.endsWith("clock"));
  const sorted = rates.toSorted(
    (first, second) =>
      Math.min(0, first.slack) - Math.min(0, second.slack) ||
      isRough(first) - isRough(second) ||
      second.got - first.got,
  );
  const shown = [false, true].flatMap(
    (isMemory) => sorted.find(({ result }) => (result.unit === "B/s") === isMemory) ?? [],
  );
  const working = Math.min(
    // A throttled step has no steady median to stall against.
    ...comparisons.flatMap(({ own, result, step }) =>
      own && result.sustained && heatOrBrakeShare(step.overall) < throttledShare
        ? own.sustained / result.sustained
        : [],
    ),
  );
  const stalls = working < 0.98 && `${inPercent(working)} of its own median`;
  if (shown.length === 0) {
    const timed = comparisons.filter(({ result }) => result.sustained);
    const measured = (timed.find(({ step }) => step.comparable) ?? timed[0])?.result;
    const got = measured?.sustained
      ? `${inRate(measured.sustained, measured.unit)} on ${workName(measured)}`
      : "not timed";
    return { expected: expectedUnjudged(evidence), got: [got, stalls], isCovered: false };
  }
  const unjudged = comparisons.filter(
    ({ step, result }) => step.comparable && !rates.some((each) => each.result === result && referenceNames[each.kind]),
  );
  const expected = shown.map(
    ({ kind, expected, result }) => `${kind === "floor" ? "over " : ""}${inRate(expected, result.unit)}`,
  );
  return {
    expected: `${expected.join(", ")}, by ${[...new Set(shown.map(({ kind }) => nameOf(kind)))].join(" and ")}`,
    got: [...shown.map(({ got, result }) => `${inRate(got, result.unit)} on ${workName(result)}`), stalls],
    isCovered: rates.some(({ kind }) => referenceNames[kind]),
    missing: [...unjudged.map(({ result }) => workName(result)), !facts.neighboursVisible && "other processes"],
  };
}

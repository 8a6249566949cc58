import {
  areAlike,
  type Card,
  type Header,
  type Measurement,
  measurementOf,
  type ReferenceKind,
  type Result,
  referenceKinds,
  type StepFacts,
  steadyMeasurements,
  typicalOf,
} from "@burnwatch/contract";
import type { Subject } from "../evidence.ts";
import { atPace, heatOrBrakeShare, resultOf, throttledShare } from "../result.ts";
import { type Target, targetsOf } from "./model.ts";

/** A much shorter measurement was taken on a cooler card, and so is no fair reference. */
const mostLengthFactor = 4;
/** The best few earlier runs count: not all, or a slow decline would become normal, nor one, which may be luck. */
export const historyDepth = 3;
/** The least that makes a reference of the time before throttling. */
export const unthrottledSeconds = 2;
/** Drivers round their limits and clocks, and a median this near to the whole stands for it. */
const nearRatio = 1.02;
/** No sound card does twice its baseline, and none that was overclocked does this much more than its peak. */
const plausible = { leastOfOwn: 0.5, mostOfPeak: 1.3 };

/** The median of the cards of other runs that did the same work. */
export type FleetMedian = (card: Card, own: Measurement) => Measurement | undefined;

/** One result beside each reference that there is for it. */
export interface Comparison {
  result: Result;
  step: StepFacts;
  /** All of its work over all of its time. Absent where speed is not judged. */
  own?: Measurement;
  /** Other measurements of the same work, and what the catalogue expects of it. */
  references: Map<ReferenceKind, Measurement>;
  targets: Target[];
  /** What the baseline gives for this work, if no card of this kind could have done that. */
  implausibleBaseline?: number;
}

/** The rate that each kind of reference gives for a result. */
export function referenceRates({ references, targets }: Comparison): Partial<Record<ReferenceKind, number>> {
  const expected = targets.filter(({ factor }) => factor === "work-per-cycle" || factor === "bandwidth");
  const all = [...references, ...expected.map(({ kind, reference }) => [kind, reference] as const)];
  return Object.fromEntries(all.map(([kind, { sustained }]) => [kind, sustained]));
}

export const fairFor = (own: Measurement, candidates: Measurement[] = []): Measurement[] =>
  candidates.filter((each) => areAlike(own, each) && (each.seconds ?? 0) * mostLengthFactor >= (own.seconds ?? 0));

export const fastestFirst = (measurements: Measurement[]): Measurement[] =>
  measurements.toSorted((first, second) => second.sustained - first.sustained);

const isAbove = (value = 0, limit = Number.POSITIVE_INFINITY): boolean => value > nearRatio * limit;

function ownMeasurement(card: Card, result: Result, step: StepFacts): Measurement | undefined {
  const { speed, overall = 0, sustained = 0 } = result;
  const work = (speed === "steady" || speed === "unsteady") && measurementOf(card, { ...result, sustained: 1 });
  if (!work) return undefined;
  // References have median conditions. Those no longer explain a rate that is far from its median.
  const isNearMedian = !isAbove(sustained, overall) && !isAbove(overall, sustained);
  return atPace(work, isNearMedian ? step.sustained : step.overall, overall);
}

/** A run that was overclocked, or had a raised power limit, is no measure of the card as it is now. */
function bestEarlier({ card, readings }: Subject, own: Measurement, { references }: Header): Measurement | undefined {
  const stock = fairFor(own, references?.history?.[card.uuid]).filter(
    (each) =>
      !isAbove(each.clockHertz, readings.of("maxClockHertz.core")?.most) &&
      !isAbove(each.memoryClockHertz, readings.of("maxClockHertz.memory")?.most) &&
      !(
        isAbove(each.powerLimitWatts, each.defaultPowerLimitWatts) && isAbove(each.powerLimitWatts, own.powerLimitWatts)
      ),
  );
  const best = fastestFirst(stock).slice(0, historyDepth);
  const middle = best[Math.floor(best.length / 2)];
  return middle && { ...middle, count: best.length };
}

function beforeThrottling({ step }: Comparison, own: Measurement): Measurement | undefined {
  const isKnown = step.unthrottled.seconds >= unthrottledSeconds && step.unthrottled.rate;
  return isKnown && heatOrBrakeShare(step.overall) >= throttledShare ? atPace(own, step.unthrottled) : undefined;
}

function addReferences(
  comparison: Comparison,
  subject: Subject,
  { header, others, fleet }: { header: Header; others: Measurement[]; fleet?: FleetMedian },
): void {
  const { own, result } = comparison;
  if (!own) return;
  const baseline = typicalOf(header.references?.baseline?.filter((each) => areAlike(own, each)) ?? []);
  const isImplausible =
    baseline &&
    (baseline.sustained < plausible.leastOfOwn * own.sustained ||
      baseline.sustained > plausible.mostOfPeak * (result.peak ?? Number.POSITIVE_INFINITY));
  const found: Partial<Record<ReferenceKind, Measurement>> = {
    peers: typicalOf(fairFor(own, others)),
    fleet: fleet?.(subject.card, own),
    baseline: isImplausible ? undefined : baseline,
    history: bestEarlier(subject, own, header),
    unthrottled: beforeThrottling(comparison, own),
  };
  if (isImplausible) comparison.implausibleBaseline = baseline.sustained;
  // A card at the limit that is meant is not compared with cards that had a higher one.
  const meant = header.expectations?.powerLimitWatts;
  for (const kind of referenceKinds) {
    const reference = found[kind];
    if (reference && !isAbove(reference.powerLimitWatts, meant)) comparison.references.set(kind, reference);
  }
}

/** Sets every card's results beside their references, in the order of the cards. */
export function compareSpeeds(subjects: Subject[], header: Header, fleet?: FleetMedian): Comparison[][] {
  const measured = subjects.map((subject) => {
    const { card, facts } = subject;
    const timed = facts.steps.map((step) => ({ step, result: resultOf(step, facts.visits, header) }));
    const targets = targetsOf(timed, subject, header);
    const comparisons = timed.map(({ result, step }, index): Comparison => {
      const own = ownMeasurement(card, result, step);
      return { result, step, own, references: new Map(), targets: targets[index] ?? [] };
    });
    const results = comparisons.map(({ result }) => result);
    return { subject, comparisons, steady: steadyMeasurements(card, results) };
  });
  return measured.map(({ subject, comparisons }) => {
    const others = measured.flatMap((each) => (each.subject === subject ? [] : each.steady));
    for (const comparison of comparisons) addReferences(comparison, subject, { header, others, fleet });
    return comparisons;
  });
}

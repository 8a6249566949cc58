// A card beside itself, which needs no other reference: stalls, and spells that a whole run's figure does not feel.
import { inPercent, inSeconds, type Measurement, type Pace, sum, workName } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { unlistedSeconds } from "../facts/neighbours.ts";
import { atPace, heatOrBrakeShare, withoutVisits } from "../result.ts";
import type { Claim } from "../rules/rule.ts";
import type { Comparison } from "./compare.ts";
import { type Diagnosis, diagnose, type Limits } from "./diagnose.ts";
import { advice, doubtAbout, split } from "./explain.ts";

/** In a very long run a sound card's rare slow stretches add up, so a spell must also be this share of the load. */
const leastSpellShare = 0.001;

/** Arithmetic does as much in each cycle on a warm card as on a cold one, so this long at a rate shows what it can do. */
const provenSeconds = 12;

/** Its median sample, or the rate that it reaches for a quarter of its time, or for `mostSeconds`, if that is higher. */
function usualOf(
  { step }: Comparison,
  own: Measurement,
  mostSeconds = Number.POSITIVE_INFINITY,
): Measurement | undefined {
  let remaining = Math.min(mostSeconds, sum(step.bands.map(({ seconds }) => seconds)) / 4);
  const band = step.bands.find(({ seconds }) => {
    remaining -= seconds;
    return remaining <= 0;
  });
  const median = step.unthrottled.rate ? step.unthrottled : { ...step.overall, rate: step.burst };
  const pace = band && (band.rate ?? 0) > (median.rate ?? 0) ? band : median;
  return pace.rate ? atPace(own, pace) : undefined;
}

function againstUsual(comparison: Comparison, pace: Pace, visits: number, { thresholds }: Evidence): Diagnosis[] {
  const { own, result } = comparison;
  function against(mostSeconds?: number, limits?: Limits): Diagnosis | undefined {
    const reference = own && usualOf(comparison, own, mostSeconds);
    if (!own || !reference) return undefined;
    const measured = atPace(own, pace, withoutVisits(pace, reference.sustained, visits));
    return diagnose({ result, own: measured, pace, kind: "usual", reference, limits }, thresholds);
  }
  // The card's own count of its cycles holds at the power cap too.
  const decline =
    comparison.step.counted && against(provenSeconds, [thresholds.slowWarnRatio, Number.POSITIVE_INFINITY]);
  const diagnosis =
    against() ?? ((decline?.loss.workPerClockRatio ?? 0) >= thresholds.slowWarnRatio ? decline : undefined);
  return diagnosis ? [diagnosis] : [];
}

/** The steps whose whole work is under the card's usual rate. Heat and power brakes have findings of their own. */
export const underUsual = (evidence: Evidence): Diagnosis[] =>
  evidence.comparisons
    .filter(({ step }) => heatOrBrakeShare(step.overall) === 0)
    .flatMap((comparison) => againstUsual(comparison, comparison.step.overall, evidence.facts.visits, evidence));

/** Slow stretches that add up to a spell, by their time or by the work that they lost. */
export function slowSpell(evidence: Evidence): Claim | undefined {
  const { card, facts, comparisons, thresholds } = evidence;
  // A sound card's brief gaps slow a stretch a little, and not its median. They count in the step's whole work.
  const isNoHiccup = ({ pace, reference, loss }: Diagnosis) =>
    loss.rateRatio >= thresholds.slowSpellRatio ||
    1 - (pace.medianRate ?? 0) / reference.sustained >= loss.rateRatio / 2;
  const bands = comparisons
    .flatMap((each) => each.step.bands.flatMap((band) => againstUsual(each, band, 0, evidence)))
    .filter(isNoHiccup);
  const lostIn = ({ pace, loss }: Diagnosis) => pace.seconds * loss.rateRatio;
  const [worst] = bands.sort((first, second) => lostIn(second) - lostIn(first));
  const seconds = sum(bands.map(({ pace }) => pace.seconds));
  const lostSeconds = sum(bands.map(lostIn)) - facts.visits * unlistedSeconds;
  const longEnough = Math.max(thresholds.slowSpellSeconds, leastSpellShare * facts.loadSeconds);
  const isSpell = seconds >= longEnough || lostSeconds >= thresholds.slowSpellRatio * longEnough;
  if (!worst || lostSeconds <= 0 || !isSpell) return undefined;

  const { cause, loss } = worst;
  const onset = inSeconds(Math.min(...bands.map(({ pace }) => pace.firstAt ?? 0)));
  const sentences = [
    `GPU ${card.gpu} fell under its own usual rate for at least ${inSeconds(seconds)}, from ${onset} into the run.`,
    `On ${workName(loss)} it was ${inPercent(loss.rateRatio)} slower${split(worst)}.`,
    doubtAbout(evidence, worst),
    advice(card, worst),
  ];
  return { severity: "warn", cause, loss, message: sentences.filter(Boolean).join(" ") };
}

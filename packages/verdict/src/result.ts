import {
  type Header,
  type Measurement,
  meanAndDeviation,
  median as medianOf,
  type Pace,
  type Repeated,
  type Result,
  type StepFacts,
  type Thresholds,
} from "@burnwatch/contract";
import { unlistedSeconds } from "./facts/neighbours.ts";
import { ratio } from "./facts/series.ts";

/** A problem that the hardware could finish sooner than this measures launch cost, not the card. */
const shortestRepeatSeconds = 1e-4;
/** A median does not feel less than this. */
const negligibleShare = 0.1;
/** Throttling explains a rate once it holds for this share of the time. */
export const throttledShare = 0.25;

export const heatOrBrakeShare = ({ throttled: { heat = 0, brake = 0 } }: Pace): number => heat + brake;
export const isAtPowerCap = ({ throttled }: Pace): boolean => (throttled["power-cap"] ?? 0) > 1 - throttledShare;
/** The median then feels the host, and is no reference for other cards. */
export const isOftenHostLate = ({ hostLateSeconds, sustained }: StepFacts): boolean =>
  hostLateSeconds > throttledShare * sustained.seconds;

/** The same work at another pace. */
export function atPace(work: Measurement, pace: Pace, rate = pace.rate ?? 0): Measurement {
  const { clockHertz, memoryClockHertz, temperatureCelsius, powerLimitWatts } = pace;
  return { ...work, sustained: rate, clockHertz, memoryClockHertz, temperatureCelsius, powerLimitWatts };
}

/** The statistics of a step's runs. One run has none. */
export function summarize(rates: number[]): Repeated | undefined {
  const median = medianOf(rates);
  if (median === undefined || rates.length < 2) return undefined;
  const { mean, deviation } = meanAndDeviation(rates);
  return { rates, mean, median, deviation, spread: (Math.max(...rates) - Math.min(...rates)) / median };
}

function speedOf(step: StepFacts, { speedSeconds, unsteadyRatio }: Thresholds): Result["speed"] {
  const { work, sustained, overall } = step;
  if (!step.comparable) return undefined;
  const fastest = work.peak ?? sustained.rate ?? overall.rate ?? 0;
  if (fastest && work.amountPerRepeat / fastest < shortestRepeatSeconds) return "small";
  if (step.batterySeconds > negligibleShare * sustained.seconds) return "on-battery";
  if (Math.max(sustained.seconds, overall.seconds) < speedSeconds) return "short";
  const leastJudgedSeconds = Math.max(speedSeconds, negligibleShare * sustained.seconds);
  if (step.hostLateSeconds > 0 && overall.seconds < leastJudgedSeconds) return "host-bound";
  const varies = step.spread > unsteadyRatio && heatOrBrakeShare(sustained) <= negligibleShare;
  return varies || isOftenHostLate(step) || sustained.seconds < speedSeconds ? "unsteady" : "steady";
}

/** The rate of some time without what other processes may have taken of it before they were listed. */
export function withoutVisits({ rate, seconds }: Pace, usualRate: number, visits: number): number | undefined {
  if (rate === undefined || rate >= usualRate || visits === 0) return rate;
  return Math.min(usualRate, (rate * seconds) / Math.max(0, seconds - visits * unlistedSeconds) || usualRate);
}

/** A step's figures, as the report gives them. */
export function resultOf(step: StepFacts, visits: number, { plan, thresholds }: Header): Result {
  const { sustained: pace, overall } = step;
  const { fingerprint: _, ...work } = step.work;
  const { rate: sustained, clockHertz } = pace;
  return {
    ...work,
    givenProblem: plan.steps[step.step]?.problem === undefined ? undefined : true,
    mode: plan.mode,
    sustained,
    overall: withoutVisits(overall, sustained ?? 0, visits),
    atPowerCap: isAtPowerCap(overall) || undefined,
    clockHertz,
    memoryClockHertz: pace.memoryClockHertz,
    temperatureCelsius: pace.temperatureCelsius,
    powerLimitWatts: pace.powerLimitWatts,
    burst: step.burst,
    delivered: step.delivered,
    powerWatts: step.powerWatts,
    defaultPowerLimitWatts: step.defaultPowerLimitWatts,
    shareOfPeak: ratio(sustained, work.peak),
    shareOfPeakAtClock: ratio(ratio(sustained, clockHertz), work.peakPerClock),
    secondsPerRepeat: ratio(work.amountPerRepeat, sustained),
    amountPerUnitCycle: ratio(ratio(sustained, clockHertz), work.units),
    repeated: plan.rounds ? summarize(step.roundRates) : undefined,
    seconds: step.seconds,
    sustainedSeconds: pace.seconds,
    speed: speedOf(step, thresholds),
    checks: step.checks,
    errors: step.errors,
  };
}

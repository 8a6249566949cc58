import type { Cause, Loss, Measurement, Pace, Result, Severity, Thresholds } from "@burnwatch/contract";
import { ratio } from "../facts/series.ts";
import { isAtPowerCap, throttledShare } from "../result.ts";

/** A chip that is this much hotter than its reference leaks enough power, or boosts little enough, to be slower. */
const hotterCelsius = 12;
/** A sound card that nothing throttles loses less of its boost than this as it warms up. */
const boostSagRatio = 0.15;

/** The shares of a rate whose loss warns and fails. */
export type Limits = readonly [warn: number, fail: number];

/** A rate and the reference that it is judged by. */
export interface Contrast {
  result: Result;
  own: Measurement;
  /** The time that `own` was taken over. */
  pace: Pace;
  kind: Loss["reference"];
  reference: Measurement;
  /** Of a contrast with the catalogue: the factor of the rate that it isolates. */
  factor?: "true-clock" | "work-per-cycle" | "bandwidth" | "clock";
  /** The card's own counters show that no other process is the cause. */
  isCertain?: boolean;
  /** In place of the thresholds. */
  limits?: Limits;
}

/** A rate's loss against one reference. */
export interface Diagnosis extends Contrast {
  loss: Loss;
  /** The clock that sets the pace, on the card and in the reference. */
  clock?: { domain: "core" | "memory"; own: number; reference: number };
  cause: Cause;
  severity: Severity;
}
type Split = Omit<Diagnosis, "cause" | "severity">;

const lossOf = (own: number, reference: number): number => 1 - own / reference;

function paceSettingClock({ own, reference, result }: Contrast): Diagnosis["clock"] {
  const pair = (domain: "core" | "memory", key: "clockHertz" | "memoryClockHertz") =>
    own[key] && reference[key] ? { domain, own: own[key], reference: reference[key] } : undefined;
  const core = pair("core", "clockHertz");
  if (result.unit !== "B/s" || result.peakPerClock) return core;
  // Memory traffic follows the core clock only once that has fallen far.
  const coreFellFar = core && lossOf(core.own, core.reference) >= 2 * lossOf(own.sustained, reference.sustained);
  return coreFellFar ? core : (pair("memory", "memoryClockHertz") ?? core);
}

export const hasLowerPowerLimit = (own: Measurement, reference: Measurement): boolean =>
  (ratio(own.powerLimitWatts, reference.powerLimitWatts) ?? 1) < 0.99;

export const isThrottledBy = ({ throttled }: Pace, throttle: keyof Pace["throttled"]): boolean =>
  (throttled[throttle] ?? 0) >= throttledShare;

function causeOf({ own, reference, pace, loss, clock, factor }: Split): Cause {
  if (factor === "true-clock") return "unexplained";
  if (isThrottledBy(pace, "heat")) return "heat";
  if (isThrottledBy(pace, "brake")) return "power-limit";
  if (loss.clockRatio === undefined) return "unknown";
  if (loss.clockRatio < loss.rateRatio / 2) return "unexplained";
  const capped = isThrottledBy(pace, "power-cap");
  if (capped && hasLowerPowerLimit(own, reference)) return "power-limit";
  if (clock?.domain === "memory") return "clock-setting";
  if ((own.temperatureCelsius ?? 0) - (reference.temperatureCelsius ?? Number.NaN) >= hotterCelsius) return "heat";
  if (capped) return "power-limit";
  return isThrottledBy(pace, "none") ? "clock-setting" : "unknown";
}

/** A sound card slows down as it warms up, by its clock. At the cap its rate also swings more than its clock shows. */
function limitsAgainstItself({ pace }: Split, cause: Cause, thresholds: Thresholds): Limits {
  const { slowWarnRatio, slowFailRatio, slowSpellRatio } = thresholds;
  if (cause !== "unexplained") {
    return [
      cause === "clock-setting" ? Math.min(boostSagRatio, slowSpellRatio) : slowSpellRatio,
      Number.POSITIVE_INFINITY,
    ];
  }
  return [isThrottledBy(pace, "power-cap") ? thresholds.cappedWarnRatio : slowWarnRatio, slowFailRatio];
}

function limitsAgainstOthers(split: Split, thresholds: Thresholds): Limits {
  const { own, reference, pace, loss, clock } = split;
  const { slowWarnRatio, slowFailRatio, cappedWarnRatio, cappedFailRatio } = thresholds;
  const atEqualCap = isAtPowerCap(pace) && !hasLowerPowerLimit(own, reference);
  // The clock swings at a cap, so some of a loss of clock always shows as one of work per clock.
  const isAllClock = (loss.workPerClockRatio ?? 1) < Math.min(loss.rateRatio / 2, slowWarnRatio);
  const isChipSpread = atEqualCap && clock?.domain === "core" && isAllClock;
  return isChipSpread ? [cappedWarnRatio, cappedFailRatio] : [slowWarnRatio, slowFailRatio];
}

/** Splits a loss into clock and work per clock, and names its cause. Undefined if it is within the thresholds. */
export function diagnose(contrast: Contrast, thresholds: Thresholds): Diagnosis | undefined {
  const { own, reference, kind } = contrast;
  const clock = paceSettingClock(contrast);
  const loss: Loss = {
    workload: own.workload,
    variant: own.variant,
    reference: kind,
    rateRatio: lossOf(own.sustained, reference.sustained),
    clockRatio: clock && lossOf(clock.own, clock.reference),
    workPerClockRatio: clock && lossOf(own.sustained / clock.own, reference.sustained / clock.reference),
  };
  const split = { ...contrast, loss, clock };
  const cause = causeOf(split);
  const [warn, fail] =
    contrast.limits ??
    (kind === "usual" ? limitsAgainstItself(split, cause, thresholds) : limitsAgainstOthers(split, thresholds));
  if (!(loss.rateRatio >= Math.min(warn, fail))) return undefined;
  return { ...split, cause, severity: loss.rateRatio >= fail ? "fail" : "warn" };
}

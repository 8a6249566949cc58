// A card against its model, which needs no other card. A rate is SMs x clock x work per cycle, and each factor is judged
// apart, since only the clock differs between sound chips. The less that is known of a model, the wider its margin.
import {
  type Card,
  defaultThresholds,
  type Header,
  type Measurement,
  measurementOf,
  type Pace,
  type Result,
  type StepFacts,
  traitsOf,
  workName,
} from "@burnwatch/contract";
import {
  type Arithmetic,
  cublasKnows,
  isVirtual,
  type Measured,
  type Model,
  measuredOn,
  measuredRevision,
  measuredWith,
  modelOf,
  peakPerSmCycle,
} from "@burnwatch/hardware";
import type { Subject } from "../evidence.ts";
import { unlistedSeconds } from "../facts/neighbours.ts";
import { atPace, heatOrBrakeShare } from "../result.ts";
import { loweredRatio } from "../rules/rule.ts";
import { type Contrast, isThrottledBy, type Limits } from "./diagnose.ts";

/** A few samples are enough here, since none of these factors drifts as the card warms up. */
const leastSeconds = 1;
const never = Number.POSITIVE_INFINITY;

/** The losses that warn and fail, against what burnwatch measured on the model. */
export const margins = {
  /** Sound cards agree within 0.1% on the calibration loop, as one driver compiles it. */
  sameCode: [0.015, 0.1],
  /** Sound cards' bandwidths lie within 2%. */
  sameKernel: [0.041, 0.1],
  otherKernel: [0.1, 0.25],
  /** At the power cap the driver's samples of the clock are up to 10% off. */
  sampledClock: [0.14, 0.25],
  /** Another driver's shader compiler may do worse, so only the floor fails a card. */
  shader: [0.1, never],
  /** A clock that nothing holds down, against the model's boost. */
  boost: [0.05, 0.3],
  /** Against the least rate of sound cards at their power cap: on a measured model, and on any other. */
  longRun: [0.15, 0.3],
  publishedLongRun: [0.25, 0.45],
  /** The true clock against the driver's: on a measured model that is not at its cap, and on any other card. */
  trueClock: [0.03, 0.1],
  looseTrueClock: [0.2, 0.4],
} satisfies Record<string, Limits>;

/** The shares of the hardware's peak under which any card warns and fails. */
const floors = {
  calibration: [0.75, 0.6],
  /** The best that any work got from the memory. Sound cards reach 0.73 of their pins' rate or more. */
  bestBandwidth: [0.58, 0.5],
  bandwidth: [0.35, 0],
  /** Other designs reach far less of their peak than an H100 does. Only cuBLAS is tuned for each. */
  cublas: [0.35, 0.3],
  cublasTensor: [0.5, 0.4],
  ptx: [0.25, 0],
  wgsl: [0.2, 0],
} satisfies Record<string, [warn: number, fail: number]>;

/** Of the peak for each cycle, by cuBLAS on a model that we have not measured. */
const usualPeakShare = 0.75;

/** The GEMMs that cuBLAS runs near the peak of any model that has one. */
const tensorFormats: Arithmetic[] = ["fp64", "fp16", "bf16"];
function gemmFormatOf(result: Result): string | undefined {
  const { kind, arithmetic } = traitsOf(result);
  return kind === "gemm" ? arithmetic : undefined;
}
const tensorFormatOf = (result: Result) => tensorFormats.find((format) => format === gemmFormatOf(result));
/** These are sold with their multiply-add slowed down. */
const miningCard = /\bCMP\b/;

/** One factor of a result, as the rate that it gave beside the rate that it should have given. */
export type Target = Contrast & Required<Pick<Contrast, "factor" | "limits">>;
type Factor = Target["factor"];

interface Timed {
  result: Result;
  step: StepFacts;
}

/** A result that can be compared with the catalogue, at its typical pace. */
interface Judged extends Timed, Subject {
  pace: Pace;
  own: Measurement;
  model?: Model;
  measured?: Measured;
  header: Header;
}

const isCalibration = (result: Result): boolean => traitsOf(result).kind === "calibration";
const isBandwidth = ({ unit, peak, peakPerClock }: Result): boolean => unit === "B/s" && !!peak && !peakPerClock;
const hasVersion = (version: string | undefined, start: string): boolean => `${version}.`.startsWith(`${start}.`);

/** What the catalogue has on a card's work. Undefined for work to which none of its figures apply. */
function lookUp(card: Card, result: Result): Pick<Judged, "model" | "measured"> | undefined {
  const { implementation, implementationVersion: version, givenProblem } = result;
  const model = modelOf(card);
  // Without a peak the card was not surveyed, and the problem was not made to fit it.
  if (!isCatalogued(card) || !result.peak || (givenProblem && !isBandwidth(result))) return undefined;
  if (implementation === "cublas" && !cublasKnows(version, card.architecture ?? model?.architecture)) return undefined;
  const measured = (givenProblem ? undefined : measuredOn(model))?.find(
    (each) =>
      each.workload === workName(result) &&
      each.implementation === implementation &&
      (measuredRevision(each) ?? version) === version &&
      // Another driver may lack what the fastest shader needs.
      (implementation !== "wgsl" || each.kernel === result.kernel),
  );
  return { model, measured };
}

/** The best kind of figure that a result would be judged by, had it been timed fairly. */
export function figureFor(card: Card, result: Result): "catalogue" | "floor" | undefined {
  const known = lookUp(card, result);
  if (known?.measured) return "catalogue";
  return known && (isBandwidth(result) || arithmeticFloor({ ...known, card, result })) ? "floor" : undefined;
}

function judgedOf({ result, step }: Timed, subject: Subject, header: Header): Judged[] {
  const { card, facts } = subject;
  const { speed } = result;
  const known = lookUp(card, result);
  const pace = step.unthrottled.seconds >= leastSeconds ? step.unthrottled : step.overall;
  const work = measurementOf(card, { ...result, sustained: pace.rate });
  // Another process takes a share before the driver lists it, which must not reach the median.
  const isLongEnough = pace.seconds >= Math.max(leastSeconds, 2 * facts.visits * unlistedSeconds);
  const isFair = speed === "steady" || speed === "unsteady" || speed === "short";
  if (!known || !work || !isLongEnough || !isFair) return [];
  return [{ ...subject, ...known, result, step, pace, own: atPace(work, pace), header }];
}

/** A user who has widened the limits for speed has widened these too. */
function widened([warn, fail]: Limits, { thresholds }: Header): Limits {
  const raised = (key: "slowWarnRatio" | "slowFailRatio") =>
    thresholds[key] > defaultThresholds[key] ? thresholds[key] : 0;
  return [Math.max(warn, raised("slowWarnRatio")), Math.max(fail, raised("slowFailRatio"))];
}

function target(judged: Judged, factor: Factor, expected: Partial<Measurement>, margin: Limits): Target {
  const { result, own, pace, header } = judged;
  const limits = widened(margin, header);
  return { result, own, pace, kind: "catalogue", factor, reference: { ...own, ...expected }, limits };
}

function floor(judged: Judged, factor: Factor, peak: number, [warn, fail]: [number, number]): Target {
  const { result, own, pace } = judged;
  const reference = { ...own, sustained: warn * peak };
  return { result, own, pace, kind: "floor", factor, reference, limits: [0, fail ? 1 - fail / warn : never] };
}

function marginOf({ result, step, pace, own, measured, card }: Judged): Limits {
  const { implementation, implementationVersion, kernel, peak = 0, peakPerClock } = result;
  const isUnderBoost = peakPerClock && (own.clockHertz ?? 0) * peakPerClock < loweredRatio * peak;
  const isSwinging = !step.counted && isUnderBoost && !isThrottledBy(pace, "none");
  if (implementation === "wgsl") return isSwinging ? [margins.sampledClock[0], never] : margins.shader;
  if (isSwinging) return margins.sampledClock;
  if (isCalibration(result) && step.counted && hasVersion(card.driver, measuredWith.driver)) return margins.sameCode;
  const isSameKernel =
    implementation === "cublas" ? hasVersion(implementationVersion, measuredWith.cublas) : kernel === measured?.kernel;
  return isSameKernel ? margins.sameKernel : margins.otherKernel;
}

function arithmeticFloor({
  result,
  model,
  card,
}: Pick<Judged, "result" | "model" | "card">): [number, number] | undefined {
  const { implementation } = result;
  if (miningCard.test(card.model)) return undefined;
  if (isCalibration(result)) return floors.calibration;
  if (
    gemmFormatOf(result) === "fp32" &&
    (implementation === "cublas" || implementation === "ptx" || implementation === "wgsl")
  )
    return floors[implementation];
  // One design has several tensor and FP64 rates, so only the model tells which is due.
  const arithmetic = implementation === "cublas" ? tensorFormatOf(result) : undefined;
  return arithmetic && (peakPerSmCycle(model, arithmetic) ?? 0) >= 64 ? floors.cublasTensor : undefined;
}

function workPerCycle(judged: Judged): Target[] {
  const { result, step, own, measured, model, card } = judged;
  const { clockHertz } = own;
  if (!clockHertz) return [];
  const sms = card.units ?? model?.sms ?? 0;
  const arithmetic = tensorFormatOf(result) ?? "fp32";
  const peak = (sms * (peakPerSmCycle(model, arithmetic) ?? 0) || (result.peakPerClock ?? 0)) * clockHertz;
  const shares = arithmeticFloor(judged);
  const expected = (measured?.perSmCycle ?? 0) * sms * clockHertz;
  const targetsAt = (busyShare: number) => [
    ...(expected ? [target(judged, "work-per-cycle", { sustained: busyShare * expected }, marginOf(judged))] : []),
    ...(shares && peak ? [floor(judged, "work-per-cycle", busyShare * peak, shares)] : []),
  ];
  if (!isCalibration(result) || !step.counted) return targetsAt(1);
  // The loop counts the cycles of single launches, which leaves out the gaps and any time that went to others.
  const inLaunches = targetsAt(own.sustained / (step.counted.amountPerCycle * clockHertz));
  return [
    ...inLaunches.map((each) => ({ ...each, isCertain: true })),
    ...targetsAt(1).filter(({ kind }) => kind === "floor"),
  ];
}

function trueClock(judged: Judged): Target[] {
  const { result, step, pace, own, measured } = judged;
  const { clockHertz, reportedClockHertz } = step.counted ?? {};
  // The hardware's slowdowns divide the clock without the driver's figure showing it, and have findings of their own.
  if (!isCalibration(result) || !clockHertz || !reportedClockHertz || heatOrBrakeShare(step.overall) > 0) return [];
  const margin = measured && !isThrottledBy(pace, "power-cap") ? margins.trueClock : margins.looseTrueClock;
  const expected = { sustained: (own.sustained * reportedClockHertz) / clockHertz, clockHertz: reportedClockHertz };
  return [{ ...target({ ...judged, own: { ...own, clockHertz } }, "true-clock", expected, margin), isCertain: true }];
}

/** The user has said that the card is held back, or it is set to less power than the model's figures were taken at. */
function isRestricted({ own, model, readings, header }: Judged): boolean {
  const isUnder = (value = never, usual = 0) => value < loweredRatio * usual;
  return (
    isUnder(own.powerLimitWatts, model?.watts ?? own.defaultPowerLimitWatts) ||
    isUnder(header.expectations?.coreClockHertz, readings.of("maxClockHertz.core")?.most)
  );
}

function clock(judged: Judged): Target[] {
  const { result, step, pace, own, model, measured, readings } = judged;
  if (!model || !own.clockHertz || isRestricted(judged)) return [];
  const boost = Math.min(model.rated.boostHertz ?? 0, readings.of("maxClockHertz.core")?.most ?? never);
  if (isCalibration(result) && measured && boost && !isThrottledBy(pace, "power-cap") && heatOrBrakeShare(pace) === 0) {
    const expected = { sustained: (own.sustained * boost) / own.clockHertz, clockHertz: boost };
    return [target(judged, "clock", expected, margins.boost)];
  }
  const least = result.implementation === "cublas" ? model.longRun?.[result.workload]?.least : undefined;
  if (!least || !result.overall) return [];
  const overall = { ...judged, pace: step.overall, own: atPace(own, step.overall, result.overall) };
  // Stalls and other processes cost work per cycle, which must not be taken for a low clock.
  const { clockHertz = own.clockHertz } = overall.own;
  const usualPerCycle = (measured?.perSmCycle ?? 0) * (model.sms ?? 0) || usualPeakShare * (result.peakPerClock ?? 0);
  const neededHertz = least / Math.max(result.overall / clockHertz, usualPerCycle);
  const expected = { sustained: (result.overall * neededHertz) / clockHertz, clockHertz: neededHertz };
  return [target(overall, "clock", expected, measured ? margins.longRun : margins.publishedLongRun)];
}

/** The calibration loop had the card to itself. It runs between the steps that measure bandwidth. */
const wasAlone = ({ result, step: { counted }, own }: Judged): boolean =>
  isCalibration(result) && !!counted && own.sustained > 0.85 * counted.amountPerCycle * counted.clockHertz;

function bandwidth(judged: Judged, all: Judged[]): Target[] {
  const { result, own, measured, card, readings, header } = judged;
  const [mostCore = 0, mostMemory] = (["core", "memory"] as const).map(
    (domain) => readings.of(`maxClockHertz.${domain}`)?.most,
  );
  // The SMs cannot keep the memory busy at a low clock.
  const coreShare = (own.clockHertz ?? mostCore) / mostCore;
  if (card.unifiedMemory || !result.peak || (coreShare < 0.6 && isRestricted(judged))) return [];
  const meant = header.expectations?.memoryClockHertz;
  const memoryShare = meant && mostMemory ? Math.min(1, meant / mostMemory) : 1;
  const clocks = { memoryClockHertz: mostMemory && mostMemory * memoryShare };
  const isBest = all.every((other) => !isBandwidth(other.result) || other.own.sustained <= own.sustained);
  const pins = floor(judged, "bandwidth", result.peak * memoryShare, isBest ? floors.bestBandwidth : floors.bandwidth);
  const reference = { ...pins.reference, ...clocks, ...(coreShare < 0.6 && { clockHertz: mostCore }) };
  const targets: Target[] = [{ ...pins, reference, isCertain: all.some(wasAlone) }];
  if (!measured?.bytesPerSecond || coreShare < 0.75 || memoryShare < loweredRatio) return targets;
  return [target(judged, "bandwidth", { sustained: measured.bytesPerSecond, ...clocks }, marginOf(judged)), ...targets];
}

/** A CPU shares its time with the whole host, and a slice or a virtual GPU with the whole board. */
export const hasOwnPace = (card: Card): boolean => card.kind === "gpu" && !card.board && !isVirtual(card);

/** A layer that shares a GPU may run others' kernels on the same SMs. */
export const isCatalogued = ({ vendor, sharedBy }: Card): boolean => vendor === "nvidia" && !sharedBy;

/** What each of a card's results should have been, in the order of the results. */
export function targetsOf(timed: Timed[], subject: Subject, header: Header): Target[][] {
  const all = timed.flatMap((each) => judgedOf(each, subject, header));
  const targets = all.flatMap((judged) =>
    isBandwidth(judged.result)
      ? bandwidth(judged, all)
      : [...trueClock(judged), ...workPerCycle(judged), ...clock(judged)],
  );
  return timed.map(({ result }) => targets.filter((each) => each.result === result));
}

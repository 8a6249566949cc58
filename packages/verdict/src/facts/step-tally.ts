import { type EventOf, mostRounds, type StepFacts, type Thresholds } from "@burnwatch/contract";
import {
  Band,
  byCountedClock,
  CountedPace,
  type LoadSample,
  MeanPace,
  MedianPace,
  Stretches,
  typicalRateOf,
} from "./pace.ts";
import { highest, RunningMedian, RunningRatio, ratio } from "./series.ts";

const burstSeconds = 1;
/** Warm-up excuses clocks that are still rising, and not a sample that takes this long. */
export const stallSeconds = 2;

/** The card may have waited for its host for a part of this sample, which then says nothing of its speed. */
export const isHostLate = ({ hostSeconds = 0, seconds }: EventOf<"sample">): boolean => hostSeconds > 0.02 * seconds;

/** Folds one step's samples on one card into facts, over all rounds. */
export class StepTally {
  readonly #counts = { seconds: 0, checks: 0, errors: 0, batterySeconds: 0, hostLateSeconds: 0 };
  readonly #progress = { completed: false, covered: false, coveredBytes: 0 };
  #reach: StepFacts["reach"];
  #burst: number | undefined;
  #defaultPowerLimitWatts: number | undefined;
  #round = new RunningMedian();
  readonly #roundRates: number[] = [];
  readonly #byWallClock = new RunningRatio();
  readonly #byCardTimer = new RunningRatio();
  readonly #power = new RunningRatio();
  readonly #sustained = new MedianPace();
  readonly #unthrottled = new MedianPace();
  readonly #counted = new CountedPace();
  readonly #overall = new MeanPace();
  readonly #throttled: Partial<Record<"heat" | "brake", MeanPace>> = {};
  readonly #bands = new Map<number, Band>();
  readonly #stretches: Stretches<LoadSample>;

  constructor(
    private readonly subject: Pick<StepFacts, "step" | "work" | "comparable">,
    { speedSeconds }: Thresholds,
  ) {
    this.#stretches = new Stretches(speedSeconds, (key, samples) => {
      const band = this.#bands.get(key) ?? new Band();
      this.#bands.set(key, band);
      for (const sample of samples) band.add(sample);
    });
  }

  /** Checks count whatever else went on. */
  addChecks(sample: EventOf<"sample">): void {
    this.#counts.checks += sample.checks;
    this.#counts.errors += sample.errors;
  }

  addSpeed(reported: LoadSample): void {
    const load = byCountedClock(reported);
    const { sample, conditions } = load;
    const inFirstMoments = this.#counts.seconds < burstSeconds;
    this.#counts.seconds += sample.wallSeconds;
    if (!sample.warmUp) {
      this.#byWallClock.add(sample.amount, sample.wallSeconds);
      this.#byCardTimer.add(sample.amount, sample.seconds);
    }
    if (load.shared) return;
    if (!sample.warmUp) this.#counted.add(reported);
    if (!isHostLate(sample)) this.#addJudged(load, inFirstMoments);
    else if (!sample.warmUp) this.#counts.hostLateSeconds += sample.wallSeconds;

    const rate = typicalRateOf(sample);
    if (!rate) return;
    // The very first sample can be slow, while the clocks rise from idle.
    if (inFirstMoments) this.#burst = highest(this.#burst, rate);
    if (sample.warmUp) return;
    const { merged = 1 } = sample;
    this.#sustained.add(load);
    this.#round.add(rate, merged);
    this.#defaultPowerLimitWatts ??= conditions.defaultPowerLimitWatts;
    if (load.onBattery) this.#counts.batterySeconds += sample.wallSeconds;
    if (conditions.powerWatts !== undefined) this.#power.add(conditions.powerWatts * merged, merged);
  }

  #addJudged(load: LoadSample, inFirstMoments: boolean): void {
    const { sample, conditions, onBattery } = load;
    const { throttle } = conditions;
    const throttledBy = throttle === "heat" || throttle === "brake" ? throttle : undefined;
    if (throttledBy && !onBattery) {
      this.#throttled[throttledBy] ??= new MeanPace();
      this.#throttled[throttledBy].add(load);
    }
    if (!sample.warmUp || sample.seconds >= stallSeconds * (sample.merged ?? 1)) {
      this.#overall.add(load);
      if (!throttledBy && !onBattery) this.#stretches.add(load);
    }
    if (!throttledBy && !inFirstMoments && typicalRateOf(sample)) this.#unthrottled.add(load);
  }

  endRound({ completed, covered, reach }: EventOf<"work-ended">, memoryBytes: number): void {
    const rate = this.#round.value;
    if (completed && rate !== undefined && this.#roundRates.length < mostRounds) this.#roundRates.push(rate);
    this.#round = new RunningMedian();
    if (reach) this.#reach = { ...reach, gaps: [...new Set([...(this.#reach?.gaps ?? []), ...reach.gaps])] };
    this.#progress.completed ||= completed;
    this.#progress.covered ||= completed && covered;
    if (covered) this.#progress.coveredBytes = Math.max(this.#progress.coveredBytes, memoryBytes);
  }

  facts(): StepFacts {
    const [lower = 0, middle = 0, upper = 0] = [0.25, 0.5, 0.75].map((share) => this.#sustained.rate.quantile(share));
    const byWallClock = this.#byWallClock.value;
    return {
      ...this.subject,
      ...this.#progress,
      ...this.#counts,
      reach: this.#reach,
      burst: this.#burst,
      // Work that ended in the warm-up counts after it if a busy host noticed it late. The card's timer bounds that.
      delivered: byWallClock && Math.min(byWallClock, this.#byCardTimer.value ?? byWallClock),
      powerWatts: this.#power.value,
      defaultPowerLimitWatts: this.#defaultPowerLimitWatts,
      counted: this.#counted.facts,
      roundRates: [...this.#roundRates],
      spread: ratio(upper - lower, middle) ?? 0,
      sustained: this.#sustained.facts,
      unthrottled: this.#unthrottled.facts,
      overall: this.#overall.facts,
      hot: this.#throttled.heat?.facts,
      braked: this.#throttled.brake?.facts,
      bands: [...this.#bands].sort(([first], [second]) => second - first).map(([, band]) => band.facts),
    };
  }
}

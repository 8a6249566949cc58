import { type CardReadings, type EventOf, mostRounds, type Plan, type Result, type Work } from "@burnwatch/contract";
import { summarize } from "./repeated.ts";
import { highest, RunningMedian, RunningRatio, ratio } from "./series.ts";

const burstSeconds = 1;

/** One step's figures on one card, over all rounds. */
export class ResultTally {
  checks = 0;
  errors = 0;
  #seconds = 0;
  #burst: number | undefined;
  readonly #sustained = new RunningMedian();
  #round = new RunningMedian();
  readonly #roundRates: number[] = [];
  readonly #delivered = new RunningRatio();
  readonly #clock = new RunningMedian();
  readonly #power = new RunningRatio();

  constructor(public work: Work) {}

  /** Checks count whatever else went on. */
  addChecks(sample: EventOf<"sample">): void {
    this.checks += sample.checks;
    this.errors += sample.errors;
  }

  addSpeed(sample: EventOf<"sample">, readings: CardReadings, shared: boolean): void {
    const inFirstMoments = this.#seconds < burstSeconds;
    this.#seconds += sample.wallSeconds;
    if (!sample.warmUp) this.#delivered.add(sample.amount, sample.wallSeconds);
    const rate = ratio(sample.amount, sample.seconds);
    if (shared || !rate) return;
    // The very first sample can be slow, while the clocks rise from idle.
    if (inFirstMoments) this.#burst = highest(this.#burst, rate);
    if (sample.warmUp) return;
    this.#sustained.add(rate);
    this.#round.add(rate);
    if (readings.clockHertz?.core !== undefined) this.#clock.add(readings.clockHertz.core);
    if (readings.powerWatts !== undefined) this.#power.add(readings.powerWatts);
  }

  endRound(completed: boolean): void {
    const rate = this.#round.value;
    if (completed && rate !== undefined && this.#roundRates.length < mostRounds) this.#roundRates.push(rate);
    this.#round = new RunningMedian();
  }

  result({ mode, rounds }: Plan): Result {
    const sustained = this.#sustained.value;
    const clockHertz = this.#clock.value;
    return {
      ...this.work,
      mode,
      sustained,
      burst: this.#burst,
      delivered: this.#delivered.value,
      clockHertz,
      powerWatts: this.#power.value,
      shareOfPeak: ratio(sustained, this.work.peak),
      shareOfPeakAtClock: ratio(ratio(sustained, clockHertz), this.work.peakPerClock),
      secondsPerRepeat: ratio(this.work.amountPerRepeat, sustained),
      amountPerUnitCycle: ratio(ratio(sustained, clockHertz), this.work.units),
      repeated: rounds ? summarize(this.#roundRates) : undefined,
      seconds: this.#seconds,
      checks: this.checks,
      errors: this.errors,
    };
  }
}

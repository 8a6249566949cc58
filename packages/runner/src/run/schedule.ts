import type { Plan, Step } from "@burnwatch/contract";

/** A remainder shorter than this is not worth setting a step up for. */
const negligibleSeconds = 0.2;

const secondsOf = (steps: Step[]): number => steps.reduce((sum, { seconds }) => sum + seconds, 0);

/** Shares one card's run among the steps that the card can do, round after round. */
export class Schedule {
  /** How much of the duration is spent. */
  elapsedSeconds = 0;
  readonly #roundSeconds: number;
  readonly #duration: number;
  #runnable: Step[];
  /** What is left of this round, beginning with the current step. */
  #queue: Step[] = [];
  #roundEnd = 0;

  constructor(plan: Plan) {
    this.#runnable = plan.steps;
    this.#roundSeconds = secondsOf(plan.steps);
    this.#duration = plan.durationSeconds ?? Number.POSITIVE_INFINITY;
  }

  /** Each step comes at least once, however short the run. */
  *steps(): Generator<Step, void> {
    for (let round = 0; this.#runnable.length > 0; round++) {
      this.#roundEnd = Math.min(this.#duration, this.elapsedSeconds + this.#roundSeconds);
      this.#queue = this.#runnable;
      for (const step of this.#runnable) {
        if (round > 0 && this.#duration - this.elapsedSeconds < negligibleSeconds) return;
        yield step;
        this.#queue = this.#queue.slice(1);
      }
    }
  }

  /** The current step's share of what is left of the round. */
  secondsFor(step: Step): number {
    return Math.max(0, ((this.#roundEnd - this.elapsedSeconds) * step.seconds) / secondsOf(this.#queue));
  }

  /** Gives a step's time to the others from now on. */
  drop(step: Step): void {
    this.#runnable = this.#runnable.filter((each) => each !== step);
  }

  /** Set-up is free at first, when it may tune. Later it counts, so that a long run ends on time. */
  spendOnSetUp(seconds: number): void {
    if (this.elapsedSeconds >= this.#roundSeconds) this.elapsedSeconds += seconds;
  }

  spendOnLoad(seconds: number): void {
    this.elapsedSeconds += seconds;
  }
}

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
  readonly #rounds: number | undefined;
  readonly #planned: Step[];
  #runnable: Step[];
  /** What is left of this round, beginning with the current step. */
  #queue: Step[] = [];
  #roundEnd = 0;
  #multiGpuSeconds = 0;

  constructor(plan: Plan) {
    this.#runnable = plan.steps.filter(({ standIn }) => !standIn);
    this.#planned = plan.steps;
    this.#rounds = plan.rounds;
    this.#roundSeconds = secondsOf(this.#runnable);
    this.#duration = plan.durationSeconds ?? Number.POSITIVE_INFINITY;
  }

  /** Each step comes at least once, however short the run. */
  *steps(): Generator<Step, void> {
    for (let round = 0; this.#runnable.length > 0 && round !== this.#rounds; round++) {
      this.#roundEnd = Math.min(this.#duration, this.elapsedSeconds + this.#roundSeconds);
      this.#queue = this.#runnable;
      for (let step = this.#queue[0]; step; step = this.#queue[0]) {
        const timeIsUp = this.#duration - this.elapsedSeconds < negligibleSeconds;
        if (round > 0 && timeIsUp && !this.#rounds) return;
        yield step;
        this.#queue = this.#queue.filter((each) => each !== step);
      }
    }
  }

  /** The current step's share of what is left of the round. */
  secondsFor(step: Step): number {
    if (this.#rounds) return step.seconds;
    return Math.max(0, ((this.#roundEnd - this.elapsedSeconds) * step.seconds) / secondsOf(this.#queue));
  }

  /** Gives a step's time to its stand-in from now on, or else to the others. */
  drop(step: Step): void {
    const next = this.#planned[this.#planned.indexOf(step) + 1];
    const standIns = next?.standIn ? [next] : [];
    const replace = (steps: Step[]) => steps.flatMap((each) => (each === step ? standIns : [each]));
    this.#runnable = replace(this.#runnable);
    this.#queue = replace(this.#queue);
  }

  /** Set-up is free at first, when it may tune. Later it counts, so that a long run ends on time. */
  spendOnSetUp(seconds: number): void {
    if (this.elapsedSeconds - this.#multiGpuSeconds >= this.#roundSeconds && !this.#rounds)
      this.elapsedSeconds += seconds;
  }

  /** It comes before the first round, and makes none of that round's set-up count. */
  spendOnMultiGpuWork(seconds: number): void {
    this.#multiGpuSeconds = seconds;
    this.spendOnLoad(seconds);
  }

  spendOnLoad(seconds: number): void {
    this.elapsedSeconds += seconds;
  }
}

import type { Step, Work } from "@burnwatch/contract";
import type { NewEvent } from "./event-stream.ts";

/** The next problem can be eight times as much work, and is run several times before it is measured. */
const longestRepeatSeconds = 0.4;

/** Ends a card's sweep where its problems outgrow the card, which is no fault of card or host. */
export class SweepLimit {
  #last: { work: Work; amount: number; seconds: number } | undefined;

  begin(work: Work): void {
    this.#last = { work, amount: 0, seconds: 0 };
  }

  observe(event: NewEvent): void {
    if (event.type !== "sample" || !this.#last) return;
    this.#last.amount += event.amount;
    this.#last.seconds += event.seconds;
  }

  /** Whether the step is a larger problem of a sweep that the card has begun. */
  continues({ workload, variant, sweepPoint }: Step): boolean {
    return Boolean(sweepPoint) && this.#last?.work.workload === workload && this.#last.work.variant === variant;
  }

  /** Why the step is not worth trying, if it is not. */
  refusal(step: Step): string | undefined {
    if (!this.#last || !this.continues(step)) return undefined;
    const { work, amount, seconds } = this.#last;
    const repeatSeconds = (work.amountPerRepeat * seconds) / amount;
    if (repeatSeconds <= longestRepeatSeconds) return undefined;
    return `The sweep ends at ${work.problem}, which takes ${repeatSeconds.toFixed(1)} s.`;
  }
}

import { inSeconds, type Step, type Thresholds, workName } from "@burnwatch/contract";
import type { Progress } from "../worker/protocol.ts";
import type { Halt } from "./worker.ts";

/** A kernel is overdue once it has taken this many times as long as the step's slowest sample. */
const overdueFactor = 5;

/** Tells a card that hangs from a worker that stalls, during one command. Times are the run clock's awake seconds. */
export class Watchdog {
  #heardAt: number;
  #waitedSeconds = 0;
  #slowestSample: number | undefined;

  constructor(
    private readonly step: Step,
    readonly phase: "set-up" | "load",
    private readonly thresholds: Thresholds,
    private readonly startedAt: number,
  ) {
    this.#heardAt = startedAt;
  }

  heard(progress: Progress, now: number): void {
    this.#heardAt = now;
    if (progress.type === "heartbeat") this.#waitedSeconds = progress.waitedSeconds;
    if (progress.type === "sample") this.#slowestSample = Math.max(this.#slowestSample ?? 0, progress.sample.seconds);
  }

  /** How long the card may rightly take to answer. Unknown for a problem of the user's own that has never ended. */
  get expectedSeconds(): number | undefined {
    if (this.#slowestSample !== undefined) return this.#slowestSample * overdueFactor;
    return this.step.problem === undefined ? 0 : undefined;
  }

  /** How long the worker had been waiting for the card at its last heartbeat. */
  get waitedSeconds(): number {
    return this.#waitedSeconds;
  }

  check(now: number): Halt | undefined {
    const { hungSeconds, stalledSeconds, setUpSeconds } = this.thresholds;
    const name = workName(this.step);
    const expected = this.expectedSeconds;
    if (expected !== undefined && this.#waitedSeconds >= Math.max(hungSeconds, expected)) {
      return { reason: "hung", message: `A kernel of ${name} had not ended after ${inSeconds(this.#waitedSeconds)}.` };
    }
    // Loading a library or compiling a shader blocks a worker, so silence during set-up means nothing.
    if (this.phase === "set-up" || expected === undefined) {
      if (now - this.startedAt < setUpSeconds) return undefined;
      return { reason: "stalled", message: `${name} had not got going after ${inSeconds(setUpSeconds)}.` };
    }
    const silence = now - this.#heardAt;
    if (silence < Math.max(stalledSeconds, expected)) return undefined;
    return { reason: "stalled", message: `The worker was silent for ${inSeconds(silence)} during ${name}.` };
  }
}

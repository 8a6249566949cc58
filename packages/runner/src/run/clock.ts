import { uptime } from "node:os";
import { nowSeconds } from "@burnwatch/contract";

export interface Clock {
  /** Monotonic seconds since the run began. */
  readonly t: number;
  /** Seconds since the run began, without its pauses. Durations and deadlines go by this. */
  awake(): number;
  /** Infinite if the host has not slept. Absent on a clock that cannot sleep. */
  secondsSinceSleep?(): number;
}

/** Uptime may come in whole seconds. */
const uptimeErrorSeconds = 1.5;
/** A process notices its standstill within this long of the signal that ended it. */
const noticeSeconds = 1;
let continuedAt = Number.NEGATIVE_INFINITY;

function onContinued(): void {
  continuedAt = nowSeconds();
}

/** A real run's clock. It notices when this process has stood still, provided that it is read several times a second. */
export class RunClock implements Clock {
  /** How long the process had been running when the run began. */
  readonly origin = nowSeconds();
  #last = { monotonic: this.origin, uptime: uptime() };
  #awake = 0;
  #wokeAt: { awake: number; monotonic: number } | undefined;

  constructor(
    private readonly pauseSeconds: number,
    private readonly onPause: (seconds: number) => void,
  ) {
    if (process.platform === "darwin") process.off("SIGCONT", onContinued).on("SIGCONT", onContinued);
  }

  get t(): number {
    return nowSeconds() - this.origin;
  }

  awake(): number {
    const now = { monotonic: nowSeconds(), uptime: uptime() };
    const passed = now.monotonic - this.#last.monotonic;
    const gap = Math.max(passed, now.uptime - this.#last.uptime);
    this.#last = now;
    if (gap < this.pauseSeconds) this.#awake += passed;
    else {
      // Linux's monotonic clock sleeps with the host, and its uptime does not. Elsewhere both run on.
      const mayHaveSlept = process.platform !== "linux" || gap - passed > uptimeErrorSeconds;
      if (mayHaveSlept) this.#wokeAt = { awake: this.#awake, monotonic: now.monotonic };
      this.onPause(gap);
    }
    return this.#awake;
  }

  secondsSinceSleep(): number {
    const awake = this.awake();
    const woke = this.#wokeAt;
    // Where the clocks cannot tell, a process that was only stopped knows it by SIGCONT.
    const slept = woke && continuedAt < woke.monotonic - noticeSeconds;
    return slept ? awake - woke.awake : Number.POSITIVE_INFINITY;
  }
}

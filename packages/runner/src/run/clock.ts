import { uptime } from "node:os";
import { nowSeconds, type Thresholds } from "@burnwatch/contract";

export interface Clock {
  /** Monotonic seconds since the run began. */
  readonly t: number;
  /** Seconds since the run began, without its pauses. Durations and deadlines go by this. */
  awake(): number;
  /** Infinite if there has been no pause. */
  secondsSincePause(): number;
}

/** A real run's clock. It notices when this process has stood still, provided that it is read several times a second. */
export class RunClock implements Clock {
  /** How long the process had been running when the run began. */
  readonly origin = nowSeconds();
  #last = { monotonic: this.origin, uptime: uptime() };
  #awake = 0;
  #resumedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly pauseSeconds: number,
    private readonly onPause: (seconds: number) => void,
  ) {}

  get t(): number {
    return nowSeconds() - this.origin;
  }

  awake(): number {
    const now = { monotonic: nowSeconds(), uptime: uptime() };
    const passed = now.monotonic - this.#last.monotonic;
    // Linux's monotonic clock sleeps with the host, and its uptime does not.
    const gap = Math.max(passed, now.uptime - this.#last.uptime);
    this.#last = now;
    if (gap < this.pauseSeconds) this.#awake += passed;
    else {
      this.#resumedAt = this.#awake;
      this.onPause(gap);
    }
    return this.#awake;
  }

  secondsSincePause(): number {
    return this.awake() - this.#resumedAt;
  }
}

/** Sleep can cost a healthy card its context, or leave a kernel unfinished. */
export const hasJustWoken = (clock: Clock, { hungSeconds }: Thresholds): boolean =>
  clock.secondsSincePause() < 2 * hungSeconds;

import { uptime } from "node:os";

const monotonic = () => performance.now() / 1000;

/** A run's clock. It notices when this process has stood still, provided that it is read several times a second. */
export class RunClock {
  /** How long the process had been running when the run began. */
  readonly origin = monotonic();
  #last = { monotonic: this.origin, uptime: uptime() };
  #awake = 0;
  #resumedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly pauseSeconds: number,
    private readonly onPause: (seconds: number) => void,
  ) {}

  /** Monotonic seconds since the run began. */
  get t(): number {
    return monotonic() - this.origin;
  }

  /** Seconds since the run began, without its pauses. Durations and deadlines go by this. */
  awake(): number {
    const now = { monotonic: monotonic(), uptime: uptime() };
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

  /** Infinite if there has been no pause. */
  secondsSincePause(): number {
    return this.awake() - this.#resumedAt;
  }
}

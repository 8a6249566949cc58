import { type Card, readingsOf, type SensorSnapshot, sensorsOf, type Thresholds } from "@burnwatch/contract";
import { processesOn } from "../judge/neighbours.ts";
import { lostToSensors } from "../judge/rules/lost.ts";
import { safetyMargin } from "../safety.ts";
import { inSeconds } from "../wording.ts";
import type { Halt } from "./halt.ts";

/** One wild reading condemns no card. */
const hotReadingsToStop = 2;
/** Our own surveys, or the workers of a run that has just ended, leave the driver's list within this time. */
const settlingSeconds = 3;

/** Decides from the sensors whether a card may be loaded. Times are the run clock's awake seconds. */
export class SensorGuard {
  #processes: number[] = [];
  #lost = false;
  #sensedAt = 0;
  #protectedAt: number | undefined;
  #hot = { readings: 0, position: "" };

  constructor(
    private readonly card: Card,
    private readonly thresholds: Thresholds,
  ) {}

  sensed(snapshot: SensorSnapshot, now: number): void {
    this.#sensedAt = now;
    this.#processes = processesOn(this.card, snapshot) ?? [];
    this.#lost ||= sensorsOf(this.card, snapshot)?.state === "lost";
    const margin = safetyMargin(readingsOf(this.card, snapshot), this.thresholds);
    if (!margin) return;
    this.#protectedAt = now;
    this.#hot = { readings: margin.celsius <= 0 ? this.#hot.readings + 1 : 0, position: margin.position };
  }

  /** Before the worker starts: the ids of other processes on the card, or undefined while it is too early to say. */
  occupants(now: number): number[] | undefined {
    const settled = this.#sensedAt >= settlingSeconds || now >= settlingSeconds + this.thresholds.staleSeconds;
    return this.#processes.length === 0 || settled ? this.#processes : undefined;
  }

  get lost(): Halt | undefined {
    return this.#lost ? { reason: "lost", message: lostToSensors } : undefined;
  }

  /** Why the load must stop now, if it must. */
  danger(now: number): Halt | undefined {
    if (this.#hot.readings >= hotReadingsToStop) {
      return { reason: "overheat", message: `The card was ${this.#hot.position}.` };
    }
    // The card still guards its own limit, so the load carries on blind. Nothing else would keep the user's limit.
    const blindSeconds = now - (this.#protectedAt ?? now);
    if (this.thresholds.maxTemperatureCelsius === undefined || blindSeconds < this.thresholds.staleSeconds)
      return undefined;
    const message = `No temperature was read for ${inSeconds(blindSeconds)}, so the load was stopped to keep to --max-temp.`;
    return { reason: "unprotected", message };
  }
}

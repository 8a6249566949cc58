import {
  type Card,
  inSeconds,
  readingsOf,
  type SensorSnapshot,
  sensorsOf,
  sourcesOf,
  type Thresholds,
} from "@burnwatch/contract";
import { lostToSensors, processesOn, safetyMargin, settlingSeconds } from "@burnwatch/verdict";
import { isUnread, mayYetAnswer, sensorProblem } from "./protection.ts";
import type { Halt } from "./worker.ts";

/** The most that a stop waits for a second reading, since one of a card's sources may be stuck. */
const longestHotSeconds = 5;
/** Where the driver hides its processes, this much use of the card shows one. */
const busyUtilizationRatio = 0.9;
/** In `staleSeconds`: the age of a temperature at which the load pauses, and the longest pause. */
const pauseAfter = 0.3;
const giveUpAfter = 6;
/** Sound sources are read at least this often. */
const leastPauseAfterSeconds = 1;

function occupancyOf(card: Card, snapshot: SensorSnapshot): string | undefined {
  const pids = processesOn(card, snapshot);
  if (pids) return pids.length > 0 ? `Another process is computing on this card (id ${pids.join(", ")}).` : undefined;
  // Some other vendors' idle cards report full use.
  const use = card.vendor === "nvidia" && !card.board ? readingsOf(card, snapshot).utilizationRatio?.core : undefined;
  if (use === undefined || use < busyUtilizationRatio) return undefined;
  return `A process that cannot be seen from here keeps this card ${Math.round(use * 100)}% busy.`;
}

/** Decides from the sensors whether a card may be loaded. Times are the run clock's awake seconds. */
export class SensorGuard {
  /** Before the worker starts: who else is on the card, as a sentence. */
  occupancy: string | undefined;
  /** The driver lists more processes on the card than our worker. */
  isShared = false;
  #lost = false;
  #sensedAt = 0;
  #snapshot: SensorSnapshot = { sources: [], cards: [], host: {} };
  /** The temperature sensors that the safety stop has gone by. */
  readonly #watched = new Set<string>();
  /** The last reading of them all protects the card until then. */
  #protectedUntil = Number.POSITIVE_INFINITY;
  #hotSince: number | undefined;
  /** Completes "The card was ...", once two readings in a row have said so. */
  #overheated: string | undefined;

  constructor(
    private readonly card: Card,
    private readonly thresholds: Thresholds,
  ) {}

  /** Unless the driver says that it does not. */
  get mayDriveDisplay(): boolean {
    return readingsOf(this.card, this.#snapshot).displayActive !== false;
  }

  sensed(snapshot: SensorSnapshot, now: number): void {
    this.#sensedAt = now;
    this.#snapshot = snapshot;
    this.#protect(snapshot, now);
    this.occupancy = occupancyOf(this.card, snapshot);
    this.isShared = new Set(processesOn(this.card, snapshot)).size > 1;
    this.#lost ||= sensorsOf(this.card, snapshot)?.state === "lost";
    const margin = safetyMargin(this.card, readingsOf(this.card, snapshot), this.thresholds);
    if (!margin) return;
    this.#hotSince = margin.celsius <= 0 ? (this.#hotSince ?? now) : undefined;
    const hotSeconds = now - (this.#hotSince ?? now);
    // One wild reading condemns no card, and snapshots repeat a slow source's. So a second must be well younger.
    const age = Math.max(0, ...sourcesOf(this.card, snapshot).map(({ ageSeconds = 0 }) => ageSeconds));
    this.#overheated = age < hotSeconds / 2 || hotSeconds > longestHotSeconds ? margin.position : undefined;
  }

  /** Whoever is still on the card now is not merely leaving it. */
  isSettled(now: number): boolean {
    return this.#sensedAt >= settlingSeconds || now >= settlingSeconds + this.thresholds.staleSeconds;
  }

  get lost(): Halt | undefined {
    return this.#lost ? { reason: "lost", message: lostToSensors } : undefined;
  }

  /** Whether the card has sensors that cannot be read, and it is too early to give them up. */
  awaitsSensors(now: number): boolean {
    return now < this.thresholds.staleSeconds && this.unread !== undefined && mayYetAnswer(this.card, this.#snapshot);
  }

  /** Why the card may not be loaded to begin with, if its sensors are the reason. */
  get unread(): Halt | undefined {
    if (!isUnread(this.card, this.#snapshot)) return undefined;
    return this.#unprotected("The card was not loaded, since its temperature cannot be read.");
  }

  /** Whether the load must pause, since the card could overheat unseen. */
  isBlind(now: number): boolean {
    return now >= this.#protectedUntil;
  }

  /** Why the load must stop now, if it must. */
  danger(pausedSeconds: number): Halt | undefined {
    if (this.#overheated) return { reason: "overheat", message: `The card was ${this.#overheated}.` };
    if (pausedSeconds < giveUpAfter * this.thresholds.staleSeconds) return undefined;
    return this.#unprotected(
      `The load was paused since the card's temperature could not be read, and was given up after ${inSeconds(pausedSeconds)}.`,
    );
  }

  #unprotected(what: string): Halt {
    return { reason: "unprotected", message: `${what} ${sensorProblem(this.card, this.#snapshot)}` };
  }

  /** Each temperature that the card has ever given must stay fresh, since any of them may be the one to stop it. */
  #protect(snapshot: SensorSnapshot, now: number): void {
    const { card, thresholds } = this;
    const sensed = sensorsOf(card, snapshot);
    const readings = readingsOf(card, snapshot);
    const given = Object.keys(readings.temperatureCelsius ?? {});
    if (safetyMargin(card, readings, thresholds)) for (const sensor of given) this.#watched.add(sensor);
    if (this.#watched.size === 0 && thresholds.maxTemperatureCelsius === undefined) return;

    const longestAge = Math.max(leastPauseAfterSeconds, pauseAfter * thresholds.staleSeconds);
    if (sensed?.state === "stale") this.#protectedUntil = now;
    // A sleeping card is cool, and only load would wake its sensors.
    else if (sensed?.state === "asleep") this.#protectedUntil = now + longestAge;
    else if (given.length > 0 && given.length >= this.#watched.size) {
      // The best source that answers gives the temperature. One that is slow by nature gets the time of a read more.
      const sources = sensed?.sources.map((name) => snapshot.sources.find(({ source }) => source === name));
      const { ageSeconds = 0, durationSeconds = 0 } = sources?.find((source) => source?.up) ?? {};
      this.#protectedUntil = now - ageSeconds + longestAge + Math.min(durationSeconds, thresholds.staleSeconds);
    } else this.#protectedUntil = Math.min(this.#protectedUntil, now + longestAge);
  }
}

import type { SensedCard } from "@burnwatch/contract";
import { type Skip, showsUsers } from "./idleness.ts";

/** Less than a CUDA context takes, and far more than the driver's figures differ by. */
const strangerBytes = 96 * 2 ** 20;
/** Memory and processes are two reads, which may straddle one allocation. */
const readingsToBelieve = 2;
/** By then the readings are from under load, and the driver has had time to list our worker. */
const listingSeconds = 1;
const blindSeconds = 3;

const disturbed = (message: string): Skip => ({ reason: "disturbed", message });
const unseen = (message: string): Skip => ({ reason: "unseen", message });

/**
 * Watches for other users during a probe. It goes by counts and by memory, never by process ids: in a container the
 * driver may give other ids than ours, or list our worker alone.
 */
export class OtherUserWatch {
  readonly #idleBytes: number;
  #sensedAt: number;
  #loadedAt: number | undefined;
  /** What the card had gained once the load was under way, for a driver that gives no memory by process. */
  #gainedBytes: number | undefined;
  #suspectReadings = 0;

  /** `idle` is the card just before the probe, with no process on it. Times are in seconds. */
  constructor(idle: SensedCard, now: number) {
    this.#idleBytes = idle.readings.memoryBytes?.used ?? 0;
    this.#sensedAt = now;
  }

  loadBegan(now: number): void {
    this.#loadedAt = now;
  }

  /** The next step takes other memory, and after the last the worker vanishes from the driver's list. */
  loadEnded(): void {
    this.#loadedAt = this.#gainedBytes = undefined;
  }

  /** Each of these gives the reason to leave, if there is one. */
  tick(now: number): Skip | undefined {
    return now - this.#sensedAt > blindSeconds ? unseen("The sensors fell silent.") : undefined;
  }

  sensed(card: SensedCard, now: number): Skip | undefined {
    this.#sensedAt = now;
    if (!showsUsers(card)) return unseen("The card's sensors stopped answering.");
    const { computeProcesses: [own, other] = [], memoryBytes } = card.readings;
    if (other) return disturbed("Another process came to the card.");
    if (this.#loadedAt === undefined) return undefined;
    const isSettled = now - this.#loadedAt > listingSeconds;
    if (!own) return isSettled ? unseen("The driver does not list the probe, so it would not list others.") : undefined;

    const gainedBytes = (memoryBytes?.used ?? 0) - this.#idleBytes;
    if (isSettled) this.#gainedBytes ??= gainedBytes;
    const ownBytes = own.memoryBytes || (this.#gainedBytes ?? gainedBytes);
    this.#suspectReadings = gainedBytes - ownBytes > strangerBytes ? this.#suspectReadings + 1 : 0;
    if (this.#suspectReadings < readingsToBelieve) return undefined;
    return disturbed("A process that the driver does not list took memory on the card.");
  }
}

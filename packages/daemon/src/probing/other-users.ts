// Whether anyone else is using a card: before a probe, and during it.
import type { HostReadings, ProbeSkipReason, SensedCard } from "@burnwatch/contract";

/** A desktop at rest uses about this much of its card. */
const idleUtilizationRatio = 0.05;

export interface Skip {
  reason: ProbeSkipReason;
  message: string;
}

/** Only NVML lists a card's processes quickly enough for a probe to leave in time. */
export const showsUsers = ({ state, sources }: SensedCard): boolean => state === "up" && sources.includes("nvml");

/** What speaks against probing the card now, by its sensors. */
export function obstacleOn(card: SensedCard, host: HostReadings): Skip | undefined {
  const { computeProcesses, utilizationRatio, exclusiveMode, migEnabled, recoveryAction = "none" } = card.readings;
  const unavailable = (message: string): Skip => ({ reason: "unavailable", message });
  if (card.state !== "up") return unavailable(`The card is ${card.state}.`);
  if (recoveryAction !== "none") return unavailable("The driver asks for the card to be reset.");
  if (migEnabled) return unavailable("The card is divided into MIG slices.");
  if (host.onBattery) return unavailable("The host runs on its battery.");
  if (exclusiveMode)
    return { reason: "exclusive", message: "In the card's compute mode, a probe would lock a job out." };
  if (!showsUsers(card) || !computeProcesses) {
    return { reason: "unseen", message: "The card's other users cannot be seen from here." };
  }
  if (computeProcesses.length > 0 || (utilizationRatio?.core ?? 0) > idleUtilizationRatio) {
    return { reason: "busy", message: "The card is in use." };
  }
  return undefined;
}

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

import { type Card, type EventOf, type SensorSnapshot, sensorsOf } from "@burnwatch/contract";

/** How long a driver may take to list a process that has begun to compute. */
const listingSeconds = 2;

/** The ids of the processes on a card. Undefined where they are unknown, or as for a MIG slice are the whole board's. */
export function processesOn(card: Card, snapshot: SensorSnapshot): number[] | undefined {
  if (card.board) return undefined;
  return sensorsOf(card, snapshot)?.readings.computeProcesses?.map(({ pid }) => pid);
}

/** Tells other processes on a card from our own, also in a container whose driver gives other ids, or none. */
export class Neighbours {
  /** Another process computes on the card now. */
  present = false;
  #listed = false;
  #workerUnlisted = false;
  #workerStarted = false;
  #loadedSince: number | undefined;
  #before: number[] = [];

  constructor(
    private readonly card: Card,
    private readonly ownPids: ReadonlySet<number>,
  ) {}

  /** A driver that leaves out our own worker would leave out others. */
  get visible(): boolean {
    return this.#listed && !this.#workerUnlisted;
  }

  workerStarted(): void {
    this.#workerStarted = true;
  }

  loadChanged(since: number | undefined): void {
    this.#loadedSince = since;
  }

  sensed(event: EventOf<"sensors">): void {
    const pids = processesOn(this.card, event);
    this.present = false;
    if (!pids) return;
    this.#listed = true;
    if (!this.#workerStarted) this.#before = pids;
    if (pids.length === 0 && this.#readUnderLoad(event)) this.#workerUnlisted = true;

    const strangers = pids.filter((pid) => !this.ownPids.has(pid));
    const oneIsOurs = strangers.length === pids.length && !this.#workerUnlisted;
    this.present = strangers.length > (oneIsOurs ? 1 : 0) || strangers.some((pid) => this.#before.includes(pid));
  }

  #readUnderLoad(event: EventOf<"sensors">): boolean {
    const used = sensorsOf(this.card, event)?.sources ?? [];
    const ages = event.sources
      .filter(({ source }) => used.includes(source))
      .map(({ ageSeconds = 0, durationSeconds = 0 }) => ageSeconds + durationSeconds);
    return this.#loadedSince !== undefined && event.t - Math.max(0, ...ages) > this.#loadedSince + listingSeconds;
  }
}

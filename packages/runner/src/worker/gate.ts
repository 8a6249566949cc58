import { setTimeout } from "node:timers/promises";
import { nowSeconds } from "@burnwatch/contract";
import type { Gate } from "@burnwatch/kernels";

/** Pauses a worker's load whenever nothing could make the safety stop: the parent is blind, or is silent itself. */
export class SafetyGate implements Gate {
  /** The parent has asked for the pause. */
  isPaused = false;
  /** Counted in heartbeats, so that the time for which this process stood still is not the parent's silence. */
  unansweredSeconds = 0;
  /** The most that the parent may be silent for. */
  unwatchedSeconds = Number.POSITIVE_INFINITY;
  #closedSeconds = 0;
  #opening: Promise<void> | undefined;

  get isClosed(): boolean {
    return this.isPaused || this.unansweredSeconds > this.unwatchedSeconds;
  }

  now(): number {
    return nowSeconds() - this.#closedSeconds;
  }

  async pass(): Promise<void> {
    if (this.isClosed) this.#opening ??= this.#awaitOpening();
    await this.#opening;
  }

  async #awaitOpening(): Promise<void> {
    const closedAt = nowSeconds();
    while (this.isClosed) await setTimeout(50);
    this.#closedSeconds += nowSeconds() - closedAt;
    this.#opening = undefined;
  }
}

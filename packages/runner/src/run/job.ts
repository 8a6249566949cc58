import type { Card, Plan } from "@burnwatch/contract";
import type { Clock } from "./clock.ts";
import type { Worker, WorkerContext } from "./worker.ts";

export type JobKind = "own" | "multi-gpu";

export interface JobContext extends WorkerContext {
  clock: Clock;
  plan: Plan;
  workerFor(cards: [Card, ...Card[]], context: WorkerContext, kind: JobKind): Worker;
}

/** A card, as the jobs that load it see it. */
export interface Rank {
  /** Its sensors have stopped answering. */
  readonly isBlind: boolean;
  /** Other work is on it. */
  readonly isShared: boolean;
}

/**
 * One worker, on one card or on several, which is paused while any of its ranks is blind. As a clock it stands still
 * then, so that a pause spends no step's time and no deadline.
 */
export class Job implements Pick<Clock, "awake"> {
  readonly worker: Worker;
  #pausedAt: number | undefined;
  #earlierPausesSeconds = 0;
  #stopping: Promise<boolean> | undefined;

  constructor(
    kind: JobKind,
    cards: [Card, ...Card[]],
    private readonly context: JobContext,
    private readonly onPauseEnded?: (seconds: number) => void,
  ) {
    this.worker = context.workerFor(cards, { thresholds: context.thresholds, clock: this, emit: context.emit }, kind);
  }

  get isPaused(): boolean {
    return this.#pausedAt !== undefined;
  }

  /** How long this pause has lasted, or 0. */
  get pausedSeconds(): number {
    return this.#pausedAt === undefined ? 0 : this.context.clock.awake() - this.#pausedAt;
  }

  awake(): number {
    return (this.#pausedAt ?? this.context.clock.awake()) - this.#earlierPausesSeconds;
  }

  /** Call this whenever the ranks of the current step may have changed. */
  follow(ranks: Rank[]): void {
    const isBlind = ranks.some((rank) => rank.isBlind);
    if (!this.#stopping && isBlind !== this.isPaused) {
      if (isBlind) this.#pausedAt = this.context.clock.awake();
      else this.#endPause();
      this.worker.pause(isBlind);
    }
    if (ranks.some((rank) => rank.isShared)) this.worker.disturb?.();
  }

  /** Ends its work for good. Gives false if a card still owed work that it should have finished. */
  stop(): Promise<boolean> {
    this.#stopping ??= this.worker.stop();
    this.#endPause();
    return this.#stopping;
  }

  /** Sleep can cost a healthy card its context, or leave a kernel unfinished. Stopping our process does neither. */
  isExcused(reason: string): boolean {
    const { clock, thresholds } = this.context;
    const awakeSeconds = () => clock.secondsSinceSleep?.() ?? Number.POSITIVE_INFINITY;
    return ["lost", "hung", "kernel-fault"].includes(reason) && awakeSeconds() < 2 * thresholds.hungSeconds;
  }

  #endPause(): void {
    if (!this.isPaused) return;
    const seconds = this.pausedSeconds;
    this.#earlierPausesSeconds += seconds;
    this.#pausedAt = undefined;
    this.onPauseEnded?.(seconds);
  }
}

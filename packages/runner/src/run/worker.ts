import type { Step, StopReason, Thresholds } from "@burnwatch/contract";
import type { Meeting } from "@burnwatch/kernels";
import type { Answer } from "../worker/protocol.ts";
import type { Death } from "../worker-process.ts";
import type { Clock } from "./clock.ts";
import type { NewEvent } from "./event-stream.ts";

const longestWarmUpSeconds = 5;

export const warmUpFor = (stepSeconds: number): number => Math.min(stepSeconds / 3, longestWarmUpSeconds);

/** Why a card stops. */
export interface Halt {
  reason: StopReason;
  message: string;
}

/** A worker's failures that stop its card. Each completes "While running the step, ...". */
export const accountOf = {
  lost: "the driver lost the card",
  ecc: "the card's memory had an uncorrectable error",
  crashed: "the worker failed",
};

export interface WorkerContext {
  thresholds: Thresholds;
  clock: Pick<Clock, "awake">;
  emit(event: NewEvent): void;
}

/** Undefined when the command was cut short. */
export type Outcome = Answer | Death | undefined;

/** What does a job's work, and puts its progress into the event stream: a process, or a simulation. */
export interface Worker {
  /** False for a card that no backend reaches. */
  readonly reachesCard: boolean;
  /** Takes whatever of ours may be listed on the card off it. The card can still be worked afterwards. */
  vacate(): void;
  /** After a kernel fault, this begins in a new process. */
  prepare(step: Step, meeting?: Meeting): Promise<Outcome>;
  /** Gives the id under which another node can join this step. */
  invite?(step: Step): Promise<Outcome>;
  run(step: Step, seconds: number): Promise<Outcome>;
  /** Pauses or resumes all work, in set-up or under load. The time between counts for nothing. */
  pause(isPaused: boolean): void;
  /** Other work is on the card now, so that kernels are not timed fairly. */
  disturb?(): void;
  /** Why the worker should be given up, if it should. */
  trouble(): Halt | undefined;
  /** Cuts the current command short. Gives false if the card still owed work that it should have finished. */
  stop(): Promise<boolean>;
  end(): Promise<void>;
  /** Settles when its process has really left the cards, which can be well after `end`. */
  readonly gone?: Promise<unknown>;
}

import type { BackendName, EventOf, Mismatch, Reach, Work, WorkRequest } from "@burnwatch/contract";
import type { Choice, DeviceContextOptions, RankPlacement, Survey } from "@burnwatch/kernels";

export const heartbeatSeconds = 0.25;

export interface PrepareCommand {
  type: "prepare";
  card: Omit<DeviceContextOptions, "onWaiting" | "gate">;
  request: WorkRequest;
  seed: number;
  placement?: RankPlacement;
  /** Work is paused once the parent, whose safety stop guards it, has not answered for this long. */
  unwatchedSeconds: number;
}

/** Runs the step that was last prepared. */
export interface RunCommand {
  type: "run";
  seconds: number;
  warmUpSeconds: number;
  /** The most time that may be added for the sake of the checks. */
  extensionSeconds: number;
}

/** From the parent to a worker. */
export type Command =
  | { type: "survey"; backend: BackendName }
  /** Asks for the id under which another node can join the next job. */
  | { type: "invite" }
  | PrepareCommand
  | RunCommand
  | { type: "stop" }
  | { type: "pause"; isPaused: boolean }
  /** The answer to each heartbeat. */
  | { type: "watching" };

export type Sample = Omit<EventOf<"sample">, "type" | "seq" | "t" | "uuid">;

export type Failure = { type: "failed"; message: string } & (
  | { reason: "unsupported" | "set-up" | "lost" | "ecc" | "crashed" }
  | { reason: "kernel-fault"; status: number }
);

/** What ends a command. */
export type Answer =
  | { type: "surveyed"; survey: Survey }
  | { type: "invited"; id: string }
  | { type: "prepared"; work: Work; choices?: Choice[] }
  | { type: "ran"; completed: boolean; covered: boolean; reach?: Reach }
  | Failure;

/** What a worker says while it is busy. */
export type Progress =
  /** `waitedSeconds` counts heartbeats since the card last answered, so a worker that stands still blames no card. */
  | { type: "heartbeat"; waitedSeconds: number }
  | { type: "sample"; sample: Sample }
  | { type: "mismatch"; mismatch: Mismatch };

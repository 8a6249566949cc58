import type { Implementation, Work, WorkRequest } from "@burnwatch/contract";
import type { Hardware, Load, RankPlacement, WorkloadInfo } from "../api.ts";
import type { Arena } from "../device/arena.ts";
import type { Device } from "../device/device.ts";
import type { Autotuner } from "../device/tuning.ts";
import type { Exchange } from "../ranks/exchange.ts";
import type { Revisions } from "../revision.ts";

/** What a workload is set up with. */
export interface Setting {
  device: Device;
  /** Freed with the load, or when set-up fails. */
  arena: Arena;
  /** `device.submit` for set-up and tuning, which tells the runner that the card is being waited for. */
  submit(): Promise<number>;
  implementation: Implementation;
  hardware: Hardware | undefined;
  request: WorkRequest;
  seed: number;
  autotuner: Autotuner;
  /** How long it took to open the card. */
  openSeconds: number;
  /** Present for a multi-GPU job, of however many ranks. The workload is given the first rank's setting. */
  communicator?: {
    /** They differ in device, arena and `submit`. */
    ranks: [Setting, ...Setting[]];
    exchange: Exchange;
  } & Pick<RankPlacement, "throughHost" | "meeting">;
}

export type Prepared = Pick<Load, "run"> &
  Omit<Work, "workload" | "variant" | "implementation" | "unit" | "traits" | "memoryBytes">;

export interface Workload extends WorkloadInfo {
  /** Fastest first. */
  implementations: readonly Implementation[];
  revisions?: Revisions;
  /** Throws `UsageError` unless `problem` is one that the workload can be asked for. */
  checkProblem(problem: string): void;
  prepare(setting: Setting): Promise<Prepared>;
}

import type {
  BackendName,
  Card,
  Counted,
  Mismatch,
  Reach,
  SetupProblem,
  Traits,
  Unit,
  Vendor,
  Work,
  WorkRequest,
} from "@burnwatch/contract";

/** What a driver tells of a card's design. Peaks and problem sizes derive from it. */
export interface Hardware {
  /** CUDA compute capability as major * 10 + minor. */
  architecture: number;
  /** Streaming multiprocessors. */
  sms: number;
  maxClockHertz: number;
  memoryBytesPerSecond: number;
  memoryBusBits?: number;
  /** The driver's name for the card, by which the catalogue knows its own peaks. */
  model?: string;
  l2Bytes: number;
}

/** One backend's way to reach one card. Plain data, so that it can pass between processes. */
export interface Adapter {
  backend: BackendName;
  kind: "gpu" | "cpu" | "software";
  model: string;
  vendor: Vendor;
  /** `GPU-...` or `MIG-...` on NVIDIA, as NVML spells it. Other vendors are joined on `pci`. */
  uuid?: string;
  pci?: string;
  driver?: string;
  memoryBytes?: number;
  /** The card's memory is the host's. */
  unifiedMemory?: boolean;
  sharedBy?: Card["sharedBy"];
  hardware?: Hardware;
}

/** What one backend finds on this host. */
export interface Survey {
  backend: BackendName;
  adapters: Adapter[];
  /** Optional libraries that were found, such as cuBLAS. */
  libraries: { name: string; location: string }[];
  problems: SetupProblem[];
}

export interface WorkloadInfo {
  name: string;
  description: string;
  unit: Unit;
  traits?: Traits;
  /** `[""]` where there are none. */
  variants: readonly string[];
  /** Cards of one model should reach the same rate. Not so where the host sets the pace. */
  comparable: boolean;
  /** Has its effect only when all cards begin it together. */
  inStep: boolean;
  /** It can be split among cards of one model, which alone promise the same bits. */
  scales?: boolean;
  /** It runs only as a multi-GPU job, before the cards' own steps. */
  multiGpuOnly?: boolean;
  /** The problems of a sweep, from small to large. Empty where there is none. */
  sweep: readonly string[];
}

/** One finished submission, typically 50 ms of work. */
export interface Slice {
  amount: number;
  /** By the card's own timer. */
  seconds: number;
  /** The most of `seconds` for which the card may have stood idle, waiting for the host to queue more. */
  hostSeconds?: number;
  counted?: Counted;
  checks: number;
  mismatches: Mismatch[];
  /** Every kind of check that the workload has has now run at least once. No pass is earned before that. */
  covered: boolean;
  /** Of the whole load so far. */
  reach?: Reach;
  /** The slice ends within a repeat, whose whole `amount` comes with the slice that ends it. */
  midway?: boolean;
}

/** A kernel that tuning chose, and its place in the cache. */
export interface Choice {
  file: string;
  name: string;
}

/** A workload that is set up on its cards. A slice is the whole job's. */
export interface Load {
  work: Work;
  /** What was tuned for it. The caller gives these to `cacheChoices`, once it knows that no other work was on the card. */
  choices: Choice[];
  /** Keeps the card busy and yields each slice. After `stop` fires, yields what was already queued and ends. */
  run(stop: AbortSignal): AsyncGenerator<Slice, void>;
  /** Frees the card's memory. */
  dispose(): void;
}

/** Lets the runner hold the work between two submissions. */
export interface Gate {
  /** Resolves once work may go on. */
  pass(): Promise<void>;
  /** Monotonic seconds, without those for which work was paused. */
  now(): number;
}

export interface DeviceContextOptions {
  /** The ways in which the card may be reached, best first. Each is opened when first needed. */
  adapters: Adapter[];
  /** For peaks and problem sizes, from any adapter of this card, also one that may not be used. */
  hardware?: Hardware;
  /** Where earlier tuning results are sought. */
  cacheDirectory: string;
  /** Called whenever set-up or tuning starts or stops waiting for the card, so that a hang can be placed. */
  onWaiting?: (waitingForCard: boolean) => void;
  /** Set-up and tuning pass it after each submission. */
  gate?: Gate;
}

/** How a job's ranks on this node join those on another. */
export interface Meeting {
  /** NCCL's unique id, in base64. */
  id: string;
  /** That of this node's first card. */
  firstRank: number;
  /** On both nodes. */
  ranks: number;
}

/** Which card each of a job's ranks runs on. */
export interface RankPlacement {
  /** For each rank, the ways in which its card may be reached. Ranks may share a card. */
  ranks: Adapter[][];
  hardware?: Hardware;
  /** Data goes through the host even where the cards could reach each other. */
  throughHost?: boolean;
  meeting?: Meeting;
}

/** The cards that one process has opened for work. */
export interface DeviceContext {
  /**
   * Sets up the fastest implementation that works. Throws one of the errors below. Without a placement the job has one
   * rank, on the context's own card.
   */
  prepare(request: WorkRequest, seed: number, placement?: RankPlacement): Promise<Load>;
  close(): void;
}

/** The card or backend cannot do this work by design. The message gives the reason. */
export class UnsupportedError extends Error {}

/** The host is at fault, not the card: a missing library, an old driver, too little memory. */
export class SetupError extends Error {}

/** A library that the host has does not work. No other implementation may hide that by taking its place. */
export class BrokenLibraryError extends SetupError {}

/** The driver says that the card has failed or is gone. */
export class DeviceLostError extends Error {}

/** The card's memory had an error that ECC could not correct. */
export class EccError extends DeviceLostError {}

/** A kernel was aborted, which a faulty card and a fault of ours can both cause. The process can do no more work. */
export class KernelFaultError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

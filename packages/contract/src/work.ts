import { z } from "zod";
import { crossoverSchema } from "./crossover.ts";
import { traitsSchema } from "./traits.ts";

/** How data went between the ranks of a job: card to card, through the host's memory, or some pairs each way. */
export const exchangePathSchema = z.enum(["direct", "host", "mixed"]);
export type ExchangePath = z.infer<typeof exchangePathSchema>;

/** What CUDA says of the direct link between two cards. Links that are built alike have the same `grade`. */
export const wiringSchema = z.object({ nvlink: z.boolean(), grade: z.int() });
export type Wiring = z.infer<typeof wiringSchema>;

export const backendNames = ["cuda", "webgpu", "cpu"] as const;
export type BackendName = (typeof backendNames)[number];

export const implementations = ["cublas", "cudnn", "nccl", "ptx", "wgsl", "blas", "js"] as const;
export type Implementation = (typeof implementations)[number];

export const units = ["flop/s", "op/s", "B/s", "image/s", "token/s"] as const;
export type Unit = (typeof units)[number];

export const modeSchema = z.enum(["burn", "bench", "probe"]);
export type Mode = z.infer<typeof modeSchema>;

/** What to run. The card's backends choose whatever is left out. */
export const workRequestSchema = z.object({
  workload: z.string(),
  /** Such as `copy`; empty for a workload that has no variants. */
  variant: z.string(),
  /** The exact problem, spelled as in `Work.problem`: `MxKxN` for GEMM. */
  problem: z.string().optional(),
  implementation: z.enum(implementations).optional(),
  /** Skips every check, to measure what checking costs. Such work never earns a pass. */
  unchecked: z.boolean().optional(),
  /** Spare memory holds a pattern during this work. The next work without this reads it back. */
  retention: z.boolean().optional(),
});
export type WorkRequest = z.infer<typeof workRequestSchema>;

/** The bits of one fixed step of work. Sound cards with the same `conditions` have the same `digests`. */
export const fingerprintSchema = z.object({
  /** A hash of the model, the driver, the libraries, the kernels and the problem. */
  conditions: z.string(),
  /** By operation, in the order in which they run. */
  digests: z.record(z.string(), z.string()),
});
export type Fingerprint = z.infer<typeof fingerprintSchema>;

/** What a card really runs. */
export const workSchema = z.object({
  workload: z.string(),
  variant: z.string(),
  /** Read them with `traitsOf`. */
  traits: traitsSchema.optional(),
  problem: z.string(),
  /** The problem follows the free memory, and the rate does not depend on it. */
  fillsMemory: z.boolean().optional(),
  implementation: z.enum(implementations),
  /** Of the library behind the implementation, or the revision of burnwatch's own kernels. */
  implementationVersion: z.string().optional(),
  /** The GEMM kernel that tuning chose. */
  kernel: z.string().optional(),
  /** Of work on the CPU: its threads, its model, and what it computed with. */
  cpu: z.string().optional(),
  unit: z.enum(units),
  /** Operations, bytes, images or tokens in one repeat of the problem. */
  amountPerRepeat: z.number(),
  /** Card memory that the work holds. */
  memoryBytes: z.number(),
  /** The pattern that earlier work held in spare memory, and that was read back before this work. */
  retained: z.object({ bytes: z.number(), seconds: z.number() }).optional(),
  /** The hardware's limit at its highest clock, in `unit`. Absent for an unknown card. */
  peak: z.number().optional(),
  /** The hardware's limit for each cycle of the core clock, where that clock sets the limit. */
  peakPerClock: z.number().optional(),
  /** The card's streaming multiprocessors, where the rate is also of interest for each one and each cycle. */
  units: z.int().optional(),
  crossover: crossoverSchema.optional(),
  fingerprint: fingerprintSchema.optional(),
  /** Of a job with several ranks. */
  exchange: exchangePathSchema.optional(),
  wiring: wiringSchema.optional(),
});
export type Work = z.infer<typeof workSchema>;

/** Some work, with the cycles and the seconds that it took by the card's own counters. */
export const countedSchema = z.object({ amount: z.number(), cycles: z.number(), seconds: z.number() });
export type Counted = z.infer<typeof countedSchema>;

export function addCounted(total: Counted | undefined, more: Counted | undefined): Counted | undefined {
  if (!total || !more) return total ?? more;
  return {
    amount: total.amount + more.amount,
    cycles: total.cycles + more.cycles,
    seconds: total.seconds + more.seconds,
  };
}

/** Where a wrong result was traced to. Words are in hexadecimal. */
export const locationSchema = z.object({
  /** Absent on WebGPU, and where the whole card is wrong. */
  sm: z.int().optional(),
  scheduler: z.int().optional(),
  lane: z.int(),
  stream: z.string(),
  instruction: z.string(),
  /** These three are known once the error has come in a turn by itself. */
  operands: z.array(z.string()).optional(),
  expected: z.string().optional(),
  got: z.string().optional(),
  /** Which word of a result of several, from 0 for the lowest. */
  word: z.int().optional(),
  /** How often the launch was run again, and in how many of those the SM erred. */
  replays: z.int().optional(),
  recurrences: z.int().optional(),
  /** Runs the same stream on the same operands, on any card. */
  command: z.string().optional(),
});
export type Location = z.infer<typeof locationSchema>;

/** How much of the chip a workload's checks reached, and the names of what they did not. */
export const reachSchema = z.object({
  sms: z.int().optional(),
  schedulers: z.int().optional(),
  gaps: z.array(z.string()),
});
export type Reach = z.infer<typeof reachSchema>;

/** A failed check. */
export const mismatchSchema = z.object({
  check: z.enum(["reference", "checksum", "digest", "exact", "pattern", "vote"]),
  message: z.string(),
  location: locationSchema.optional(),
  /** In training, the first of a step's operations to give other bits. */
  operation: z.string().optional(),
  /** Of a multi-GPU job, where the wrong result came from this rank alone. */
  rank: z.int().optional(),
});
export type Mismatch = z.infer<typeof mismatchSchema>;

/** Tells apart the works of one card. */
export const workIdentity = ({ workload, variant, problem, implementation }: Work): string =>
  JSON.stringify([workload, variant, problem, implementation]);

import { z } from "zod";
import { cardSchema } from "./card.ts";
import { multiGpuStepSchema } from "./multi-gpu.ts";
import { modeSchema, workRequestSchema } from "./work.ts";

export const profileNames = ["quick", "standard", "soak"] as const;
export type ProfileName = (typeof profileNames)[number];

/** The workload that can trace a wrong result to its SM. */
export const tracingWorkload = "silicon";

export const mostRounds = 100;

/** One entry of `--workload`. */
export interface ListedWork {
  /** `name` for all of a workload's variants, or `name:variant`. */
  work: string;
  /** In each round, shared among the variants. */
  seconds?: number;
}

const stepSchema = workRequestSchema.extend({
  /** Time under load in each round, warm-up included. */
  seconds: z.number(),
  /** Named by the user: a card that cannot run it is untested. Other steps are skipped, with the reason. */
  required: z.boolean(),
  /** Runs only on a card that cannot run the step before it. */
  standIn: z.boolean().optional(),
  /** The problem's place in a sweep, from 0 for the smallest. */
  sweepPoint: z.int().optional(),
});
export type Step = z.infer<typeof stepSchema>;

/** Spells work as `--workload` takes it: `gemm-fp32`, or `memory-global:copy`. */
export const workName = ({ workload, variant }: { workload: string; variant: string }): string =>
  variant ? `${workload}:${variant}` : workload;

export const planSchema = z.object({
  mode: modeSchema,
  cards: z.array(cardSchema),
  /** One round. */
  steps: z.array(stepSchema),
  joint: z.array(multiGpuStepSchema).optional(),
  /** Null for a run that lasts until it is stopped. */
  durationSeconds: z.number().nullable(),
  /** Of a benchmark: each step runs this often and for exactly its time, whatever the others take. */
  rounds: z.int().optional(),
  expectGpus: z.int().optional(),
  /** The mildest verdict that the user counts as a failure, for whoever reads the recording later. */
  failOn: z.enum(["fail", "warn"]).optional(),
});
export type Plan = z.infer<typeof planSchema>;

/** All that a plan has its cards do, in the order in which they begin it. */
export const allStepsOf = ({ joint = [], steps }: Plan): Step[] => [...joint, ...steps];

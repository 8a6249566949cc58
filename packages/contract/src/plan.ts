import { z } from "zod";
import { cardSchema } from "./card.ts";
import { modeSchema, workRequestSchema } from "./work.ts";

export const stepSchema = workRequestSchema.extend({
  /** Time under load in each round, warm-up included. */
  seconds: z.number(),
  /** Named by the user: a card that cannot run it is untested. Other steps are passed over, with the reason. */
  required: z.boolean(),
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
  /** Null for a run that lasts until it is stopped. */
  durationSeconds: z.number().nullable(),
  expectGpus: z.int().optional(),
});
export type Plan = z.infer<typeof planSchema>;

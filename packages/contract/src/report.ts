import { z } from "zod";
import { cardSchema } from "./card.ts";
import { modeSchema, workSchema } from "./work.ts";

/** From best to worst. */
export const verdicts = ["pass", "warn", "untested", "fail"] as const;
export type Verdict = (typeof verdicts)[number];

export const findingKinds = ["wrong-results", "lost", "hung", "overheat", "shared"] as const;
export type FindingKind = (typeof findingKinds)[number];

export const findingSchema = z.object({
  kind: z.enum(findingKinds),
  severity: z.enum(["warn", "fail"]),
  cause: z.enum(["heat", "power-limit", "clock-setting", "unexplained", "unknown"]).optional(),
  message: z.string(),
});
export type Finding = z.infer<typeof findingSchema>;

export const resultSchema = workSchema.extend({
  mode: modeSchema,
  /** The median rate after warm-up. Absent when the work ended before that. */
  sustained: z.number().optional(),
  /** The rate in the first moments. */
  burst: z.number().optional(),
  /** All work after warm-up over the wall time that it took, with every check and pause. */
  delivered: z.number().optional(),
  checks: z.int(),
  errors: z.int(),
});
export type Result = z.infer<typeof resultSchema>;

export const cardReportSchema = cardSchema.extend({
  verdict: z.enum(verdicts),
  findings: z.array(findingSchema),
  results: z.array(resultSchema),
});
export type CardReport = z.infer<typeof cardReportSchema>;

export const reportSchema = z.object({
  format: z.literal(1),
  verdict: z.enum(verdicts),
  cards: z.array(cardReportSchema),
});
export type Report = z.infer<typeof reportSchema>;

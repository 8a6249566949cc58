import { z } from "zod";
import { locationSchema } from "./work.ts";

/** The rows of a card's checklist, in their order. */
export const checklistItems = [
  "identity",
  "results",
  "speed",
  "memory",
  "cooling",
  "power",
  "links",
  "driver",
] as const;
export type ChecklistItem = (typeof checklistItems)[number];

/** `unchecked`: the run should have shown it and did not. `not-covered`: the hardware or the plan cannot show it. */
const checklistStates = ["pass", "warn", "fail", "unchecked", "not-covered"] as const;
export type ChecklistState = (typeof checklistStates)[number];

export const checklistRowSchema = z.object({
  item: z.enum(checklistItems),
  state: z.enum(checklistStates),
  expected: z.string(),
  got: z.string(),
  /** The parts of a row that had no evidence while others had, such as `ECC errors`. */
  notCovered: z.array(z.string()).optional(),
});
export type ChecklistRow = z.infer<typeof checklistRowSchema>;

export const severities = ["warn", "fail"] as const;
export type Severity = (typeof severities)[number];

export const causes = ["heat", "power-limit", "clock-setting", "unexplained", "unknown"] as const;
export type Cause = (typeof causes)[number];

/** Where a fault lies, which decides what to do about it. */
export const blames = [
  "card",
  /** Only a second run, in another slot if the card can be moved, tells the two apart. */
  "card-or-slot",
  /** Only a second run after a reset tells the two apart. */
  "card-or-driver",
  "host",
  /** The run cannot say. */
  "unknown",
] as const;
export type Blame = (typeof blames)[number];

/** What a rate can be compared with, from the most telling to the least. */
export const referenceKinds = ["peers", "fleet", "baseline", "history", "unthrottled", "catalogue", "floor"] as const;
export type ReferenceKind = (typeof referenceKinds)[number];

/** The figures of a `slow` finding. Each ratio is the share that was lost. */
const lossSchema = z.object({
  workload: z.string(),
  variant: z.string(),
  /** `usual` is the card's own rate in the rest of the run. */
  reference: z.enum([...referenceKinds, "usual"]),
  rateRatio: z.number(),
  clockRatio: z.number().optional(),
  workPerClockRatio: z.number().optional(),
});
export type Loss = z.infer<typeof lossSchema>;

export const findingSchema = z.object({
  kind: z.string(),
  severity: z.enum(severities),
  cause: z.enum(causes).optional(),
  message: z.string(),
  loss: lossSchema.optional(),
  location: locationSchema.optional(),
  /** The multi-GPU workloads that showed it, which a later run must do again to clear it. */
  jobs: z.array(z.string()).optional(),
  /** The rule that found it, which is also its alert's name. Release 0.1.0 wrote neither this nor `blame`. */
  rule: z.string().optional(),
  blame: z.enum(blames).optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** One reason why a run or a card earned no pass, though nothing speaks against the card. */
export const untestedReasonSchema = z.object({
  reason: z.enum([
    "unfinished",
    "damaged",
    "no-cards",
    "unbound",
    "interrupted",
    "unreachable",
    "busy",
    "crashed",
    "stalled",
    "suspended",
    "unprotected",
    "unsupported",
    "set-up",
    "unchecked",
    "unwatched",
    "unread",
    "disturbed",
    "no-baseline",
    "implicated",
    "unconfirmed",
  ]),
  message: z.string(),
  advice: z.string().optional(),
});
export type UntestedReason = z.infer<typeof untestedReasonSchema>;

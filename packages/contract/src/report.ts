import { z } from "zod";
import { cardSchema } from "./card.ts";
import { linkResultSchema, scalingPointSchema } from "./joint.ts";
import { hostInventorySchema } from "./readings.ts";
import { modeSchema, workSchema } from "./work.ts";

/** From best to worst. */
export const verdicts = ["pass", "warn", "untested", "fail"] as const;
export type Verdict = (typeof verdicts)[number];

export const findingKinds = [
  "wrong-results",
  "lost",
  "hung",
  "overheat",
  "ecc",
  "xid",
  "slow",
  "thermal-throttle",
  "power-brake",
  "restricted",
  "link-degraded",
  "shared",
] as const;
export type FindingKind = (typeof findingKinds)[number];

export const causes = ["heat", "power-limit", "clock-setting", "unexplained", "unknown"] as const;
export type Cause = (typeof causes)[number];

/** The causes that a finding of each kind can have. Other kinds have none. */
export const causesByKind: Partial<Record<FindingKind, readonly Cause[]>> = {
  slow: causes,
  overheat: ["heat"],
  "thermal-throttle": ["heat"],
};

/** What a rate can be compared with, from the most telling to the least. */
export const referenceKinds = ["peers", "baseline", "history", "unthrottled", "floor"] as const;
export type ReferenceKind = (typeof referenceKinds)[number];

/** The figures of a `slow` finding. Each ratio is the share that was lost. */
const lossSchema = z.object({
  workload: z.string(),
  variant: z.string(),
  reference: z.enum(referenceKinds),
  rateRatio: z.number(),
  clockRatio: z.number().optional(),
  workPerClockRatio: z.number().optional(),
});
export type Loss = z.infer<typeof lossSchema>;

const findingSchema = z.object({
  kind: z.enum(findingKinds),
  severity: z.enum(["warn", "fail"]),
  cause: z.enum(causes).optional(),
  message: z.string(),
  loss: lossSchema.optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** One reason why a run or a card earned no pass, though nothing speaks against the card. */
const shortfallSchema = z.object({
  reason: z.enum([
    "unfinished",
    "damaged",
    "no-cards",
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
    "disturbed",
    "no-baseline",
    "implicated",
    "unconfirmed",
  ]),
  message: z.string(),
  advice: z.string().optional(),
});
export type Shortfall = z.infer<typeof shortfallSchema>;

/** The runs of one step under `bench --repeat`. */
const repeatedSchema = z.object({
  /** The sustained rate of each run. */
  rates: z.array(z.number()),
  mean: z.number(),
  median: z.number(),
  /** The sample standard deviation. */
  deviation: z.number(),
  /** From the lowest rate to the highest, as a share of the median. */
  spread: z.number(),
});
export type Repeated = z.infer<typeof repeatedSchema>;

export const resultSchema = workSchema.extend({
  /** The user or a sweep chose the problem, so the rate need not be what the card can do. */
  givenProblem: z.boolean().optional(),
  mode: modeSchema,
  /** The median rate after warm-up. Absent when the work ended before that. */
  sustained: z.number().optional(),
  /** The rate in the first moments. */
  burst: z.number().optional(),
  /** All work after warm-up over the wall time that it took, with every check and pause. */
  delivered: z.number().optional(),
  /** The median core clock during the sustained samples. */
  clockHertz: z.number().optional(),
  /** The medians of the same samples. */
  memoryClockHertz: z.number().optional(),
  temperatureCelsius: z.number().optional(),
  powerLimitWatts: z.number().optional(),
  defaultPowerLimitWatts: z.number().optional(),
  /** The time that `sustained` rests on. */
  sustainedSeconds: z.number().optional(),
  /**
   * The rate is judged if `steady` or `unsteady`, and is a reference for others only if `steady`.
   * Absent for work on which like cards may differ, and for all that is not a GPU.
   */
  speed: z.enum(["steady", "unsteady", "short", "small", "on-battery"]).optional(),
  /** The rates that it was compared with. */
  references: z.partialRecord(z.enum(referenceKinds), z.number()).optional(),
  /** The mean power during the sustained samples. */
  powerWatts: z.number().optional(),
  /** `sustained` over `peak`. */
  shareOfPeak: z.number().optional(),
  /** `sustained` over the peak at `clockHertz`. */
  shareOfPeakAtClock: z.number().optional(),
  /** `amountPerRepeat` over `sustained`. */
  secondsPerRepeat: z.number().optional(),
  /** `sustained` for each of the card's `units` and each cycle at `clockHertz`. */
  amountPerUnitCycle: z.number().optional(),
  repeated: repeatedSchema.optional(),
  /** Time under this load, in all rounds. */
  seconds: z.number(),
  checks: z.int(),
  errors: z.int(),
});
export type Result = z.infer<typeof resultSchema>;

/** What a card's verdict rests on. */
const coverageSchema = z.object({
  loadSeconds: z.number(),
  /** Of the load, the time during which another process computed on the card. */
  sharedSeconds: z.number(),
  /** Of the load, the time during which no safety stop was possible. */
  unprotectedSeconds: z.number(),
  /** The most memory that one step held. */
  memoryBytes: z.number(),
  /** The most memory that `memtest` made a whole pass over. */
  memoryTestedBytes: z.number(),
  memoryTotalBytes: z.number().optional(),
  /** Steps that the card could not run. */
  skipped: z.array(
    z.object({ workload: z.string(), variant: z.string(), problem: z.string().optional(), message: z.string() }),
  ),
  /** What the card's speed was compared with. */
  references: z.array(z.enum(referenceKinds)),
  /** The sensor sources that watched the card. */
  sensors: z.array(z.string()),
  /** Whether another process on the card would have been seen. */
  neighboursVisible: z.boolean(),
  maxTemperatureCelsius: z.number().optional(),
  maxPowerWatts: z.number().optional(),
  powerLimitWatts: z.number().optional(),
  /** The limits of this verdict, as sentences. */
  notes: z.array(z.string()),
});
export type Coverage = z.infer<typeof coverageSchema>;

export const cardReportSchema = cardSchema.extend({
  verdict: z.enum(verdicts),
  findings: z.array(findingSchema),
  untested: z.array(shortfallSchema),
  results: z.array(resultSchema),
  coverage: coverageSchema,
  /** From the start of the process to the card's first load. */
  startupSeconds: z.number().optional(),
});
export type CardReport = z.infer<typeof cardReportSchema>;

export const reportSchema = z.object({
  format: z.literal(1),
  verdict: z.enum(verdicts),
  /** Of burnwatch. */
  version: z.string(),
  mode: modeSchema,
  /** The cards are a model, not hardware. */
  simulated: z.boolean().optional(),
  startedAt: z.iso.datetime(),
  seconds: z.number(),
  host: hostInventorySchema.optional(),
  /** The host's GPU boards, selected or not. */
  gpusFound: z.int().optional(),
  /** Findings that belong to no card, such as a missing one. */
  findings: z.array(findingSchema),
  /** Reasons that hold for the whole run. */
  untested: z.array(shortfallSchema),
  notes: z.array(z.string()),
  cards: z.array(cardReportSchema),
  scaling: z.array(scalingPointSchema).optional(),
  /** One for each direction between two cards. */
  links: z.array(linkResultSchema).optional(),
});
export type Report = z.infer<typeof reportSchema>;

/** The run was still going on, or had been cut off. */
export const isUnfinished = ({ untested }: Report): boolean => untested.some(({ reason }) => reason === "unfinished");

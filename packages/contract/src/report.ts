import { z } from "zod";
import { cardSchema } from "./card.ts";
import { runFactsSchema } from "./facts.ts";
import { checklistRowSchema, findingSchema, referenceKinds, untestedReasonSchema } from "./finding.ts";
import { headerSchema } from "./header.ts";
import { leftOutSchema } from "./left-out.ts";
import { linkResultSchema, multiGpuResultSchema, nodeResultSchema, scalingPointSchema } from "./multi-gpu.ts";
import { hostInventorySchema } from "./readings.ts";
import { modeSchema, workSchema } from "./work.ts";

/** From best to worst. */
export const verdicts = ["pass", "warn", "untested", "fail"] as const;
export type Verdict = (typeof verdicts)[number];

export const worstVerdict = (candidates: Verdict[]): Verdict =>
  verdicts.findLast((each) => candidates.includes(each)) ?? "pass";

/** A warning is a pass too: the card was tested in full, and nothing failed. */
export const hasPassed = ({ verdict }: { verdict: Verdict }): boolean => verdict === "pass" || verdict === "warn";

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

export const resultSchema = workSchema.omit({ fingerprint: true }).extend({
  /** The user or a sweep chose the problem, so the rate need not be what the card can do. */
  givenProblem: z.boolean().optional(),
  mode: modeSchema,
  /** The median rate after warm-up. Absent when the work ended before that. */
  sustained: z.number().optional(),
  /** All work after warm-up over all the time that the card's own timer gave it. Speed is judged on this. */
  overall: z.number().optional(),
  /** The power cap held the clock for most of that time. */
  atPowerCap: z.boolean().optional(),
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
   * Absent for work on which cards of one model may differ, and for all that is not a GPU.
   */
  speed: z.enum(["steady", "unsteady", "short", "small", "on-battery", "host-bound"]).optional(),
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
  /** The load of the card's own steps. */
  loadSeconds: z.number(),
  /** Its further load, in multi-GPU jobs. */
  multiGpuSeconds: z.number().optional(),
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
  /** Empty only in a file of release 0.1.0. */
  checklist: z.array(checklistRowSchema).default([]),
  findings: z.array(findingSchema),
  untested: z.array(untestedReasonSchema),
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
  order: headerSchema.shape.order,
  seconds: z.number(),
  host: hostInventorySchema.optional(),
  /** The host's GPU boards, selected or not. */
  gpusFound: z.int().optional(),
  leftOut: z.array(leftOutSchema).optional(),
  /** Findings that belong to no card, such as a missing one. */
  findings: z.array(findingSchema),
  /** Reasons that hold for the whole run. */
  untested: z.array(untestedReasonSchema),
  notes: z.array(z.string()),
  cards: z.array(cardReportSchema),
  scaling: z.array(scalingPointSchema).optional(),
  /** One for each direction between two cards. */
  links: z.array(linkResultSchema).optional(),
  /** Among the host's cards, from the smallest size to the largest. The rate is bus bandwidth. */
  allReduce: z.array(multiGpuResultSchema).optional(),
  /** The rate is that of GEMM on all cards, beside the transfers and the all-reduce. */
  fullLoad: multiGpuResultSchema.optional(),
  /** The all-reduce with each partner, in the order of the rounds. */
  nodes: z.array(nodeResultSchema).optional(),
  /** What all of the above follows from. Release 0.1.0 wrote none. */
  facts: runFactsSchema.optional(),
});
export type Report = z.infer<typeof reportSchema>;

/** The run was still going on, or had been cut off. */
export const isUnfinished = ({ untested }: Report): boolean => untested.some(({ reason }) => reason === "unfinished");

/** How long a card was loaded, alone and in multi-GPU jobs. */
export const totalLoadSeconds = ({ loadSeconds, multiGpuSeconds = 0 }: Coverage): number =>
  loadSeconds + multiGpuSeconds;

// What a run has shown, before any rule has looked at it. A report follows from these alone.
import { z } from "zod";
import { throttles } from "./conditions.ts";
import { findingSchema, untestedReasonSchema } from "./finding.ts";
import { headerSchema } from "./header.ts";
import { linkResultSchema, multiGpuEndings, partnerResultsSchema, scalingPointSchema } from "./multi-gpu.ts";
import { readingFactsSchema } from "./reading-facts.ts";
import { hostInventorySchema } from "./readings.ts";
import { stopReasons } from "./stop-reasons.ts";
import { locationSchema, mismatchSchema, reachSchema, workSchema } from "./work.ts";

/** Some of a step's time, with its rate and what that depends on. */
const paceSchema = z.object({
  seconds: z.number(),
  rate: z.number().optional(),
  clockHertz: z.number().optional(),
  memoryClockHertz: z.number().optional(),
  temperatureCelsius: z.number().optional(),
  powerLimitWatts: z.number().optional(),
  /** The share of the time under each throttle. */
  throttled: z.partialRecord(z.enum(throttles), z.number()),
  /** Of a band: its median sample, which tells a slow spell from a hiccup. */
  medianRate: z.number().optional(),
  /** When it first came, in the run. */
  firstAt: z.number().optional(),
});
export type Pace = z.infer<typeof paceSchema>;

/** One step on one card, over all rounds. Rates leave out the time beside another process. */
const stepFactsSchema = z.object({
  /** Its position in the plan. */
  step: z.int(),
  work: workSchema,
  /** Cards of one model should reach the same rate on it. */
  comparable: z.boolean(),
  /** It once ran for all of its time, and then also made every kind of check. */
  completed: z.boolean(),
  covered: z.boolean(),
  /** The most memory that it has made every kind of check on. */
  coveredBytes: z.number(),
  /** Of its last round, with the gaps of every round. */
  reach: reachSchema.optional(),
  seconds: z.number(),
  checks: z.int(),
  errors: z.int(),
  burst: z.number().optional(),
  delivered: z.number().optional(),
  powerWatts: z.number().optional(),
  defaultPowerLimitWatts: z.number().optional(),
  batterySeconds: z.number(),
  /** Of `sustained`: the card may have waited for its host. All the other paces leave this time out. */
  hostLateSeconds: z.number(),
  /** Medians by the card's own cycle counter and timer, and of the clock that its driver gave meanwhile. */
  counted: z
    .object({ amountPerCycle: z.number(), clockHertz: z.number(), reportedClockHertz: z.number().optional() })
    .optional(),
  /** The median rate of each of the first rounds. */
  roundRates: z.array(z.number()),
  /** The distance between the quartiles of the sustained samples, over their median. */
  spread: z.number(),
  /** Medians: of the samples after warm-up, and of all but the first that neither heat nor a brake held back. */
  sustained: paceSchema,
  unthrottled: paceSchema,
  /** All work over all the time on the card's own timer: after warm-up, under heat, and under a power brake. */
  overall: paceSchema,
  hot: paceSchema.optional(),
  braked: paceSchema.optional(),
  /** The same for the unthrottled time after warm-up, in stretches of a few seconds that are sorted by their rate. */
  bands: z.array(paceSchema),
});
export type StepFacts = z.infer<typeof stepFactsSchema>;

/** What release 0.1.0 concluded in a report whose recording is gone, so that it cannot be judged again. */
const carriedSchema = z.object({
  findings: z.array(findingSchema),
  untested: z.array(untestedReasonSchema),
  notes: z.array(z.string()),
});

const cardFactsSchema = z.object({
  readings: readingFactsSchema,
  /** The sensor sources that watched it. */
  sources: z.array(z.string()),
  steps: z.array(stepFactsSchema),
  skipped: z.array(z.object({ step: z.int(), reason: z.enum(["unsupported", "set-up"]), message: z.string() })),
  stopped: z.object({ t: z.number(), reason: z.enum(stopReasons), message: z.string() }).optional(),
  firstMismatch: mismatchSchema.extend({ t: z.number(), step: z.int().optional() }).optional(),
  /** Of the first mismatch that was traced. */
  location: locationSchema.optional(),
  /** Of the first mismatch in training that names one. */
  operation: z.string().optional(),
  kernelFaults: z.array(z.object({ t: z.number(), step: z.int(), status: z.int(), message: z.string() })),
  firstLoadAt: z.number().optional(),
  loadSeconds: z.number(),
  /** Of the load: beside another process, and with no safety stop. */
  sharedSeconds: z.number(),
  unprotectedSeconds: z.number(),
  /** The load was paused this often and for this long, until the sensors were back. */
  pauses: z.int(),
  pausedSeconds: z.number(),
  /** Time within its steps that neither a sample nor a pause accounts for. */
  unaccountedSeconds: z.number(),
  /** Time of the run's duration that went by between its steps, in gaps too long for an ordinary set-up. */
  unloadedSeconds: z.number(),
  /** How often another process came to the card, and whether one would have been seen. */
  visits: z.int(),
  neighboursVisible: z.boolean(),
  /** Its sensors did not show work that WebGPU may have given to an identical card. */
  unconfirmed: z.boolean(),
  /** How a worker ended that was then replaced. */
  deadWorker: z.string().optional(),
  /** Work that should have begun together with the other cards, and once did not. */
  outOfStep: z.array(z.string()),
  carried: carriedSchema.optional(),
});
export type CardFacts = z.infer<typeof cardFactsSchema>;

/** One job of several cards. */
const jobFactsSchema = z.object({
  /** Absent until it begins. */
  work: workSchema.optional(),
  end: z.object({ ending: z.enum(multiGpuEndings), covered: z.boolean(), message: z.string() }).optional(),
  firstMismatch: mismatchSchema.optional(),
  seconds: z.number(),
  checks: z.int(),
  errors: z.int(),
  rate: z.number().optional(),
  partner: partnerResultsSchema.optional(),
  /** Of a full load, by the card's UUID and the reading's path: how far each counter of link errors grew during it. */
  linkErrors: z.record(z.string(), z.record(z.string(), z.number())).optional(),
});
export type JobFacts = z.infer<typeof jobFactsSchema>;

export const runFactsSchema = z.object({
  header: headerSchema,
  host: hostInventorySchema.optional(),
  seconds: z.number(),
  /** The run's last event was seen, and so were all before it. */
  ended: z.boolean(),
  damaged: z.boolean(),
  /** The host slept, or burnwatch was stopped, for this long. */
  pausedSeconds: z.number(),
  /** In the order of the plan's cards and of its multi-GPU steps. */
  cards: z.array(cardFactsSchema),
  jobs: z.array(jobFactsSchema),
  carried: carriedSchema
    .extend({ scaling: z.array(scalingPointSchema).optional(), links: z.array(linkResultSchema).optional() })
    .optional(),
});
export type RunFacts = z.infer<typeof runFactsSchema>;

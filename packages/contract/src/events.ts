import { z } from "zod";
import { conditionsSchema } from "./conditions.ts";
import { headerSchema } from "./header.ts";
import { multiGpuEndings, partnerResultsSchema } from "./multi-gpu.ts";
import type { Plan } from "./plan.ts";
import { readingFactsSchema } from "./reading-facts.ts";
import { hostInventorySchema, sensorSnapshotSchema } from "./readings.ts";
import { type Report, reportSchema } from "./report.ts";
import { stopReasons } from "./stop-reasons.ts";
import { countedSchema, mismatchSchema, reachSchema, workSchema } from "./work.ts";

const event = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({
    type: z.literal(type),
    /** Counts from 0. It rises by `merged`, or else by 1. */
    seq: z.int(),
    /** In the summarized part of a long run: how many samples or snapshots this event stands for. */
    merged: z.int().optional(),
    /** Monotonic seconds since the header. */
    t: z.number(),
    ...shape,
  });

const uuid = z.string();
/** Position in the plan's steps. */
const step = z.int();
const sample = {
  warmUp: z.boolean(),
  /** Operations, bytes or images. */
  amount: z.number(),
  /** By the card's own timer. */
  seconds: z.number(),
  /** By the worker's clock, since the last sample. */
  wallSeconds: z.number(),
  /** The most of `seconds` for which the card may have stood idle, waiting for a host that was late with its work. */
  hostSeconds: z.number().optional(),
  counted: countedSchema.optional(),
  checks: z.int(),
  errors: z.int(),
};

/** The events of the run, and of a card's own work. */
const ownEventSchema = z.discriminatedUnion("type", [
  event("header", headerSchema.shape),
  /** A later one replaces an earlier. */
  event("inventory", { host: hostInventorySchema }),
  event("sensors", {
    ...sensorSnapshotSchema.shape,
    /** Of a merged snapshot, by the card's UUID: the facts of its time, but for the readings that stood still. */
    summary: z.record(z.string(), readingFactsSchema).optional(),
  }),
  /** Our own process stood still until now: the host slept, or the process was stopped. */
  event("pause", { seconds: z.number() }),
  event("worker-started", {
    uuid,
    pid: z.int(),
    /** How many backends it may open the card with. */
    backends: z.int().optional(),
    /** How an earlier worker died, for which this one leaves out WebGPU's riskiest setting. */
    predecessor: z.string().optional(),
  }),
  /** The card cannot run a step: by design, or for a fault in the host's set-up. */
  event("step-skipped", { uuid, step, reason: z.enum(["unsupported", "set-up"]), message: z.string() }),
  /** The card has set a step up and begins to loop it, with `elapsedSeconds` of the run's duration spent. */
  event("work-started", {
    uuid,
    step,
    work: workSchema,
    elapsedSeconds: z.number(),
    /** Cards of one model should reach the same rate on this work. */
    comparable: z.boolean().optional(),
    /** For work that all cards should begin together: whether they did. */
    together: z.boolean().optional(),
  }),
  /** About a quarter of a second of the card's current work. */
  event("sample", {
    uuid,
    ...sample,
    /** Of a merged sample: the means over its time, since the snapshots of that time are gone. */
    conditions: conditionsSchema.optional(),
    medianRate: z.number().optional(),
    highest: conditionsSchema.pick({ temperatureCelsius: true, powerWatts: true }).optional(),
  }),
  /** Describes an error that a sample counts. Only a step's first few are described. */
  event("mismatch", { uuid, ...mismatchSchema.shape }),
  event("work-ended", {
    uuid,
    /** The step ran for all of its time. */
    completed: z.boolean(),
    /** Every kind of check that the workload has was made. */
    covered: z.boolean(),
    reach: reachSchema.optional(),
  }),
  /** One of our kernels faulted, in set-up or under load. After a card's first, a new process tries the step again. */
  event("kernel-fault", { uuid, step, status: z.int(), message: z.string() }),
  /** The card's load was paused until now, since its sensors had stopped answering. */
  event("load-paused", { uuid, seconds: z.number() }),
  /** The card does no more work in this run. */
  event("card-stopped", { uuid, reason: z.enum(stopReasons), message: z.string() }),
  /** In a recording that has reached its size limit: the report so far, in place of the events behind it. */
  event("checkpoint", { report: reportSchema }),
  /** Stands for an event of a later version, in a recording that is being read. */
  event("unknown", {}),
  /** `crc32` is of all lines before it, without their breaks. Only a run that did not pass has one. */
  event("end", { reason: z.enum(["completed", "interrupted"]), crc32: z.int().optional() }),
]);

/** Position in the plan's multi-GPU steps, which names the cards. */
const job = z.int();

/** A multi-GPU job has the events of a card's own work, with `job` in place of `uuid`. */
const jobEventSchema = z.discriminatedUnion("type", [
  event("work-started", { job, work: workSchema }),
  event("sample", { job, ...sample }),
  event("mismatch", { job, ...mismatchSchema.shape }),
  /** Comes for each multi-GPU step, also for one that never began. */
  event("work-ended", { job, ending: z.enum(multiGpuEndings), covered: z.boolean(), message: z.string() }),
  /** Comes for each job across nodes, once the partner has ended its pairings or has been given up. */
  event("partner-results", { job, ...partnerResultsSchema.shape }),
]);
export type JobEvent = z.infer<typeof jobEventSchema>;
export type JobEventOf<Type extends JobEvent["type"]> = Extract<JobEvent, { type: Type }>;

export type OwnEvent = z.infer<typeof ownEventSchema>;
/** One line of `recording.jsonl`. */
export type RecordedEvent = OwnEvent | JobEvent;

/** What release 0.1.0 called a multi-GPU job's events, which had their job as `step`. */
const olderJobTypes = new Map<unknown, JobEvent["type"]>([
  ["joint-started", "work-started"],
  ["joint-sample", "sample"],
  ["joint-mismatch", "mismatch"],
  ["joint-ended", "work-ended"],
]);

/** The event that a line's JSON holds. One of a later version is `unknown`. Throws if it is no event. */
export function parseEvent(json: Record<string, unknown>): RecordedEvent {
  const older = olderJobTypes.get(json.type);
  if (older) return jobEventSchema.parse({ ...json, type: older, job: json.step });
  const schema = "job" in json ? jobEventSchema : ownEventSchema;
  const isKnown = schema.options.some(({ shape }) => shape.type.value === json.type);
  return isKnown ? schema.parse(json) : ownEventSchema.parse({ ...json, type: "unknown" });
}

/** The UUIDs of the cards that an event is about. Undefined for one of the whole run. */
export function cardsOfEvent(event: StreamEvent, { joint }: Pick<Plan, "joint">): string[] | undefined {
  if ("job" in event) return [...new Set(joint?.[event.job]?.cards)];
  return "uuid" in event ? [event.uuid] : undefined;
}

/** The report so far. Derived from the recorded events, so never recorded itself. */
export interface JudgementEvent {
  type: "judgement";
  t: number;
  /** Until then a verdict is `fail` or `untested`, since a pass needs a completed run. */
  final: boolean;
  report: Report;
}

/** What metrics and views are made from. */
export type StreamEvent = RecordedEvent | JudgementEvent;
export type EventOf<Type extends StreamEvent["type"]> = Extract<OwnEvent | JudgementEvent, { type: Type }>;

/** An event before it has its place in the stream. */
export type Unstamped<Event> = Event extends unknown ? Omit<Event, "seq" | "t"> : never;

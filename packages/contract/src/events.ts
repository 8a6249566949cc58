import { z } from "zod";
import { planSchema } from "./plan.ts";
import { hostInventorySchema, sensorSnapshotSchema } from "./readings.ts";
import type { Report } from "./report.ts";
import { mismatchSchema, workSchema } from "./work.ts";

const event = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({
    type: z.literal(type),
    /** Counts from 0 without gaps. */
    seq: z.int(),
    /** Monotonic seconds since the header. */
    t: z.number(),
    ...shape,
  });

const uuid = z.string();

/** One line of `recording.jsonl`. */
export const recordedEventSchema = z.discriminatedUnion("type", [
  event("header", { format: z.literal(1), version: z.string(), startedAt: z.iso.datetime(), plan: planSchema }),
  event("inventory", { host: hostInventorySchema }),
  event("sensors", sensorSnapshotSchema.shape),
  /** The card has set a step up and begins to loop it. */
  event("work-started", { uuid, work: workSchema }),
  /** About a quarter of a second of the card's current work. */
  event("sample", {
    uuid,
    warmUp: z.boolean(),
    /** Operations or bytes. */
    amount: z.number(),
    /** By the card's own timer. */
    seconds: z.number(),
    checks: z.int(),
    errors: z.int(),
  }),
  /** Describes an error that a sample counts. */
  event("mismatch", { uuid, ...mismatchSchema.shape }),
  event("work-ended", { uuid }),
  /** The card does no more work in this run. */
  event("card-stopped", { uuid, reason: z.string(), message: z.string() }),
  event("end", { reason: z.enum(["completed", "interrupted"]) }),
]);
export type RecordedEvent = z.infer<typeof recordedEventSchema>;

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
export type EventOf<Type extends StreamEvent["type"]> = Extract<StreamEvent, { type: Type }>;

// What a run publishes. A daemon reads it from other users' files, so every text and list has a limit.
import { z } from "zod";
import { type Card, cardSchema } from "./card.ts";
import type { Expectations } from "./expectations.ts";
import { causes, checklistRowSchema, type Finding, referenceKinds, severities } from "./finding.ts";
import { implementationMajorOf } from "./references.ts";
import { type Result, verdicts } from "./report.ts";
import { exchangePathSchema, workSchema } from "./work.ts";

const label = z.string().max(200);
const mostCards = 256;
const mostWorks = 512;
const longestMessage = 1000;

/** Release 0.1.0 gave only the kind and the cause. */
export const findingStatusSchema = z.object({
  kind: label,
  cause: z.enum(causes).optional(),
  rule: label.optional(),
  severity: z.enum(severities).optional(),
  message: z.string().max(longestMessage).optional(),
});
export type FindingStatus = z.infer<typeof findingStatusSchema>;

const workNames = z.array(label).max(4 * mostWorks);
export const searchSchema = z.object({ seconds: z.number(), works: workNames, missed: workNames.optional() });

/** The work that it takes to clear this run's failures, and after a pass, the work that it has done. */
const searches = { search: searchSchema.optional(), done: searchSchema.optional() };

/** The loss that counts as slow, and the same where it is all clock at the power cap. */
const slowLimit = z.object({ any: z.number(), capped: z.number() });
export const slowLimitsSchema = z.object({ warn: slowLimit, fail: slowLimit.optional() });
export type SlowLimits = z.infer<typeof slowLimitsSchema>;

export const cardNameSchema = cardSchema.pick({ gpu: true, kind: true, vendor: true }).extend({
  uuid: label,
  model: label,
  pci: label.optional(),
  serial: label.optional(),
  board: label.optional(),
});

const sustainedSchema = z.object({
  rate: z.number(),
  /** All work over all the time, which speed is judged on. */
  overall: z.number().optional(),
  /** The power limit, where that held the clock down. */
  powerCapWatts: z.number().optional(),
  /** In seconds since 1970, as all times here are. */
  at: z.number(),
  clockHertz: z.number().optional(),
  powerWatts: z.number().optional(),
  /** What cards that are compared share beside their work. Present where the rate is fit to compare. */
  likeness: z.object({ implementation_major: label, default_power_limit: label }).optional(),
  references: z.partialRecord(z.enum(referenceKinds), z.number()),
});
export type Sustained = z.infer<typeof sustainedSchema>;

/** A work, and its last judged figure. */
export const workStatusSchema = z.object({
  work: workSchema.omit({ crossover: true }).extend({ workload: label, variant: label, problem: label }),
  sustained: sustainedSchema.optional(),
});
export type WorkStatus = z.infer<typeof workStatusSchema>;

const workProgressSchema = workStatusSchema.extend({
  running: z.boolean(),
  /** Over the last second. */
  rate: z.number().optional(),
  amount: z.number(),
  seconds: z.number(),
  checks: z.number(),
  errors: z.number(),
});
export type WorkProgress = z.infer<typeof workProgressSchema>;

/** From one card to its peer. */
const linkStatusSchema = z.object({
  peer: z.object({ uuid: label, gpu: z.int() }),
  path: exchangePathSchema.optional(),
  rate: z.number().optional(),
  reference: z.number().optional(),
  errors: z.number(),
});
export type LinkStatus = z.infer<typeof linkStatusSchema>;

const allReduceStatusSchema = z.object({
  rates: z.array(z.object({ problem: label, implementation: label, partner: label, rate: z.number() })).max(mostWorks),
  errors: z.number(),
});
export type AllReduceStatus = z.infer<typeof allReduceStatusSchema>;

const cardStatusSchema = z.object({
  card: cardNameSchema,
  verdict: z.enum(verdicts),
  findings: z.array(findingStatusSchema).max(mostWorks),
  checklist: z
    .array(checklistRowSchema.pick({ item: true, state: true }))
    .max(mostWorks)
    .optional(),
  ...searches,
  slowLimits: slowLimitsSchema.optional(),
  works: z.array(workProgressSchema).max(mostWorks),
  links: z.array(linkStatusSchema).max(mostCards).optional(),
  allReduce: allReduceStatusSchema.optional(),
});
export type CardStatus = z.infer<typeof cardStatusSchema>;

export const runStatusSchema = z.object({
  format: z.literal(1),
  mode: z.enum(["burn", "bench"]),
  startedAt: z.number(),
  order: z.record(label, z.number()).optional(),
  elapsedSeconds: z.number(),
  durationSeconds: z.number().nullable(),
  ended: z.boolean(),
  verdict: z.enum(verdicts),
  planned: z.array(z.object({ workload: label, variant: label })).max(mostWorks),
  cards: z.array(cardStatusSchema).max(mostCards),
  /** Those that belong to no card. */
  findings: z.array(findingStatusSchema).max(mostWorks).optional(),
  ...searches,
});
export type RunStatus = z.infer<typeof runStatusSchema>;

/** A run as another process finds it. Only a trusted one pages, or clears a failure. */
export type HostRun = RunStatus & { id: string; isTrusted: boolean };

export const findingStatusOf = ({ kind, cause, rule, severity, message }: Finding): FindingStatus => ({
  kind,
  cause,
  rule,
  severity,
  message: message.slice(0, longestMessage),
});

const judgedSchema = z.object({ verdict: z.enum(verdicts), findings: z.array(findingStatusSchema).max(mostWorks) });
const cardVerdictSchema = cardNameSchema
  .pick({ gpu: true, uuid: true, model: true, pci: true, serial: true })
  .extend(judgedSchema.shape);
export type CardVerdict = z.infer<typeof cardVerdictSchema>;

/** What stands against a host now, as `/verdict` gives it. Its own findings are those that belong to no card. */
const hostVerdictSchema = judgedSchema.extend({ cards: z.array(cardVerdictSchema).max(mostCards) });
export type HostVerdict = z.infer<typeof hostVerdictSchema>;

/** What a daemon tells the runs and the checks beside it. */
export const daemonStatusSchema = z.object({ port: z.int(), verdict: hostVerdictSchema.optional() });

/** Undefined for a result that has no sustained rate. */
export function sustainedOf(result: Result, at: number, expectations?: Expectations): Sustained | undefined {
  const { sustained: rate, overall, clockHertz, powerWatts, references = {} } = result;
  if (rate === undefined) return undefined;
  const likeness = {
    implementation_major: implementationMajorOf(result) ?? "",
    // A card at the limit that is meant is not compared with cards that have a higher one.
    default_power_limit: String(expectations?.powerLimitWatts ?? result.defaultPowerLimitWatts ?? ""),
  };
  const powerCapWatts = result.atPowerCap ? result.powerLimitWatts : undefined;
  return {
    rate,
    overall,
    powerCapWatts,
    at,
    clockHertz,
    powerWatts,
    references,
    likeness: result.speed === "steady" ? likeness : undefined,
  };
}

/** Names a card alike in every container of a host. A made-up UUID holds the host's name, which differs there. */
export const hostWideId = ({ uuid, pci }: { uuid: string; pci?: string }): string =>
  uuid.startsWith("SLOT-") ? (pci ?? uuid) : uuid;

/** A run numbers only the cards that it was given, so the host's own labels take the place of the run's. */
export function asSensed(card: Card, sensed: Card[]): Card {
  const same = sensed.find((each) => hostWideId(each) === hostWideId(card) || each.uuid === card.uuid);
  return same ?? { ...card, gpu: sensed.find(({ uuid }) => uuid === card.board)?.gpu ?? card.gpu };
}

import { z } from "zod";
import { traitsSchema } from "./traits.ts";
import { workRequestSchema, workSchema } from "./work.ts";

/** The job that measures one direction of the link between two cards. */
export const linkWorkload = "peer-copy";

/** The all-reduce between two nodes. */
export const nodesWorkload = "all-reduce-nodes";

/** Work that several cards do as one job. It comes once, before the cards' own steps. */
export const multiGpuStepSchema = workRequestSchema.extend({
  /** The UUID of each rank's card. A link runs from the first to the second. */
  cards: z.array(z.string()),
  traits: traitsSchema.optional(),
  /** Time under load, warm-up included. */
  seconds: z.number(),
  /** Asked for by the user: cards that cannot run it are untested. */
  required: z.boolean(),
  /** Data goes through the host even where the cards could reach each other. */
  throughHost: z.boolean().optional(),
  /** Of a link: equal for pairs that lie alike among the host's sockets and PCIe switches. Absent where unknown. */
  route: z.string().optional(),
  /** The user chose the size, so the rate need not be what the links can do. */
  givenProblem: z.boolean().optional(),
  /** The other node of a job across two. */
  partner: z.string().optional(),
});
export type MultiGpuStep = z.infer<typeof multiGpuStepSchema>;

/**
 * How a multi-GPU step ended. `left` means that one of its cards had stopped, or stopped during it.
 * A partner is `absent` if it never came or fell silent, and has `abandoned` the job if its own side failed first.
 */
export const multiGpuEndings = [
  "completed",
  "left",
  "unsupported",
  "set-up",
  "crashed",
  "stalled",
  "hung",
  "lost",
  "absent",
  "abandoned",
] as const;

export const multiGpuResultSchema = workSchema.extend({
  cards: z.array(z.string()),
  /** Some ranks ran on the same card or on the CPU. That proves the result, and the rate says nothing of real cards. */
  proofOnly: z.boolean(),
  /** The user sent the data through the host. */
  throughHost: z.boolean().optional(),
  /** The whole job's rate after warm-up, while no other process was on its cards. */
  sustained: z.number().optional(),
  seconds: z.number(),
  checks: z.int(),
  errors: z.int(),
});
export type MultiGpuResult = z.infer<typeof multiGpuResultSchema>;

/** One job, split among as many ranks as `cards` has entries. */
export const scalingPointSchema = multiGpuResultSchema.extend({
  /** `sustained` over that of one card. Absent unless both are real and right. */
  speedUp: z.number().optional(),
  /** `speedUp` for each card. */
  efficiency: z.number().optional(),
});
export type ScalingPoint = z.infer<typeof scalingPointSchema>;

export const linkResultSchema = multiGpuResultSchema.extend({
  /** What like links reached. Absent where none is known to be like it. */
  reference: z.number().optional(),
  slow: z.boolean().optional(),
});
export type LinkResult = z.infer<typeof linkResultSchema>;

/** What one node saw of its job with another. Partners tell each other these. */
export const pairResultSchema = z.object({
  partner: z.string(),
  ending: z.enum(multiGpuEndings),
  errors: z.int(),
  rate: z.number().optional(),
  /** Equal for pairs that should be equally fast: the size, and both nodes' cards. */
  likeness: z.string(),
});
export type PairResult = z.infer<typeof pairResultSchema>;

/** A partner's side of the job, and its jobs with other nodes. Empty if it never said. */
export const partnerResultsSchema = z.object({ pair: pairResultSchema.optional(), others: z.array(pairResultSchema) });

/** This node's job with one partner. */
export const nodeResultSchema = multiGpuResultSchema.partial().extend({
  partner: z.string(),
  ending: z.enum(multiGpuEndings),
  /** What this node's partners reached with others. */
  reference: z.number().optional(),
  /** Whose fault it is that the job was slow, wrong or broke down. Absent if it went well. */
  fault: z.enum(["this-node", "partner", "unknown"]).optional(),
});
export type NodeResult = z.infer<typeof nodeResultSchema>;

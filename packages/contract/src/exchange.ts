import { z } from "zod";

/** How data went between the ranks of a job: card to card, through the host's memory, or some pairs each way. */
export const exchangePathSchema = z.enum(["direct", "host", "mixed"]);
export type ExchangePath = z.infer<typeof exchangePathSchema>;

/** What CUDA says of the direct link between two cards. Links that are built alike have the same `grade`. */
export const wiringSchema = z.object({ nvlink: z.boolean(), grade: z.int() });
export type Wiring = z.infer<typeof wiringSchema>;

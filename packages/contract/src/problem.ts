import { z } from "zod";

/** Something wrong with the host's set-up, and what to do about it. Never a fault of a card. */
export const setupProblemSchema = z.object({
  kind: z.enum([
    "no-driver",
    "version-mismatch",
    "no-permission",
    "no-vulkan-loader",
    "no-cublas",
    "software-only",
    "no-device",
    "not-answering",
    "error",
  ]),
  message: z.string(),
  advice: z.string(),
});
export type SetupProblem = z.infer<typeof setupProblemSchema>;

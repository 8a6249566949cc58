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

const absenceKinds: SetupProblem["kind"][] = ["no-driver", "no-device", "no-vulkan-loader", "software-only"];

/** Whether the problem is more than what every host without a GPU has, and so may be hiding one. */
export const mayHideGpu = ({ kind }: SetupProblem): boolean => !absenceKinds.includes(kind);

/** What to say when there is no card to load. A broken driver is never reported as a host without GPUs. */
export const noGpuMessage = (problems: SetupProblem[]): string =>
  problems.some(mayHideGpu) ? "No GPU can be reached, because of a fault in the set-up." : "No GPU was found.";

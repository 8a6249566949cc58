import { defaultThresholds } from "@burnwatch/contract";
import { generatedFiles, sampleFiles } from "./index.ts";

/** The text of every file in dashboards/generated, by its path there. */
export const outputs: Record<string, string> = {
  ...generatedFiles(defaultThresholds),
  ...sampleFiles(["localhost:9480"]),
};

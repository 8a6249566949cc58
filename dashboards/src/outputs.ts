import { dashboardFiles } from "./boards/index.ts";
import { ruleOutputs } from "./rules/index.ts";

/** The text of every file in dashboards/generated, by its path there. */
export const outputs: Record<string, string> = { ...dashboardFiles, ...ruleOutputs };

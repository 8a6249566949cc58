import type { WorkloadInfo } from "./api.ts";
import { registry } from "./workloads/registry.ts";

export * from "./api.ts";
export { survey } from "./backends/backends.ts";
export { workerEnvironment } from "./backends/environment.ts";
export { openWorkbench } from "./workbench.ts";
export { checkRequest } from "./workloads/registry.ts";

export const workloads: readonly WorkloadInfo[] = registry.map(
  ({ name, description, unit, variants, comparable, inStep, sweep }) => ({
    name,
    description,
    unit,
    variants,
    comparable,
    inStep,
    sweep,
  }),
);

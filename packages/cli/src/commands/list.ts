import { formatTable } from "@burnwatch/report";
import { workloads } from "@burnwatch/runner";
import { exitStatus } from "../exit.ts";
import { print, printJson } from "../output.ts";
import type { Configuration } from "../settings/resolve.ts";

/** `bench --list`. */
export function listWorkloads({ settings }: Configuration): number {
  if (settings.json) {
    printJson(
      workloads.map(({ name, description, unit, traits, variants, comparable, inStep, sweep }) => ({
        ...{ name, description, unit, traits },
        ...{ variants, comparable, inStep, sweep },
      })),
    );
  } else {
    const rows = workloads.map(({ name, variants, unit, description }) => [
      name,
      variants.join(", "),
      unit,
      description,
    ]);
    print(formatTable([["Workload", "Variants", "Unit", "Description"], ...rows]));
  }
  return exitStatus.ok;
}

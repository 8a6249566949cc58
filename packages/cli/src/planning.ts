import type { Plan } from "@burnwatch/contract";
import { makePlan } from "@burnwatch/runner";
import type { Configuration } from "./settings/resolve.ts";

/** The plan that the settings ask for, as yet without cards, so that a bad one is refused before any driver is asked. */
export function planFor(mode: "burn" | "bench", { settings }: Configuration): Plan {
  return makePlan({
    mode,
    cards: [],
    workloads: settings.workload,
    profile: settings.profile,
    durationSeconds: settings.duration,
    implementation: settings.implementation,
    problem: settings.size,
    bodies: settings.bodies,
    sweep: settings.sweep,
    rounds: settings.repeat,
    unchecked: settings.unchecked,
    expectGpus: settings["expect-gpus"],
  });
}

import { type Card, type Plan, type Settings, UsageError } from "@burnwatch/contract";
import { checkMultiGpuOptions, kindOf, type MultiGpuOptions, makePlan, withMultiGpuWork } from "@burnwatch/runner";
import { readPciRoutes } from "@burnwatch/sensors";
import { rendezvousFor } from "./rendezvous.ts";
import type { Configuration } from "./settings/resolve.ts";

function multiGpuOptions(mode: Plan["mode"], settings: Settings): MultiGpuOptions {
  const { scaling, links, ranks, exchange, profile = "quick", workload, duration } = settings;
  const inProfile = mode === "burn" && profile !== "quick" && !workload?.length && links !== false;
  return {
    scaling: mode === "bench" && scaling,
    links: links ? "required" : inProfile ? "optional" : undefined,
    wholeHost: inProfile,
    ranks,
    exchange,
    keepsDuration: duration !== undefined,
  };
}

/** The plan that the settings ask for, as yet without cards, so that a bad one is refused before any driver is asked. */
export function planFor(mode: "burn" | "bench", { settings }: Configuration): Plan {
  const plan = makePlan({
    mode,
    cards: [],
    workloads: settings.workload,
    profile: settings.profile,
    durationSeconds: settings.duration,
    implementation: settings.implementation,
    problem: settings.size,
    bodies: settings.bodies,
    batch: settings.batch,
    precision: settings.precision,
    sweep: settings.sweep,
    scaling: settings.scaling,
    links: settings.links,
    rounds: settings.repeat,
    unchecked: settings.unchecked,
    expectGpus: settings["expect-gpus"],
  });
  checkMultiGpuOptions(plan, multiGpuOptions(mode, settings));
  return plan;
}

/** Undefined unless the run is to meet other nodes. */
export function rendezvousOf({ joint }: Plan, { settings }: Configuration) {
  const isAsked = settings["across-nodes"] || joint?.some((step) => kindOf(step) === "across-nodes");
  if (!isAsked && settings.nodes) throw new UsageError("--nodes is for --across-nodes. Give that too.");
  return isAsked ? rendezvousFor(settings) : undefined;
}

/** The plan for these cards, with the work that they do together. */
export async function planWithCards(
  plan: Plan,
  cards: Card[],
  { settings }: Configuration,
  partners?: string[],
): Promise<Plan> {
  const options = multiGpuOptions(plan.mode, settings);
  const addresses = options.links ? cards.flatMap(({ pci }) => pci ?? []) : [];
  const route = await readPciRoutes(settings.sysfs, addresses);
  const routeOf = (from: Card, to: Card) => route(from.pci, to.pci);
  return withMultiGpuWork({ ...plan, cards, failOn: settings["fail-on"] }, { ...options, routeOf, partners });
}

import { type Card, type Implementation, type Plan, UsageError, type WorkRequest, workName } from "@burnwatch/contract";
import { checkRequest, workloads } from "@burnwatch/kernels";

export interface PlanOptions {
  mode: "burn" | "bench";
  cards: Card[];
  /** Each is `name` for all of a workload's variants, or `name:variant`. */
  workloads?: string[];
  /** The whole run. Null lasts until the run is stopped. */
  durationSeconds?: number | null;
  implementation?: Implementation;
  problem?: string;
  unchecked?: boolean;
  expectGpus?: number;
}

const defaultBurn = ["gemm-fp32", "gemm-bf16", "memory-global:copy"];
const defaultBurnSeconds = 60;
const benchSecondsPerStep = 4;
/** Longer runs loop rounds, so that every step meets the card both cold and hot. */
const longestStepSeconds = 20;

/** Spreads a run's duration over its steps. Throws `UsageError` for work that does not exist. */
export function makePlan(options: PlanOptions): Plan {
  const { mode, cards, implementation, problem, unchecked, expectGpus } = options;
  const named = options.workloads?.length ? options.workloads : undefined;
  if (problem !== undefined && !named) throw new UsageError("A problem size needs a workload. Name one with it.");

  const names = named ?? (mode === "burn" ? defaultBurn : workloads.map(({ name }) => name));
  const unique = new Map(names.flatMap(expandName).map((work) => [workName(work), work]));
  const requests = [...unique.values()].map((work): WorkRequest => ({ ...work, problem, implementation, unchecked }));
  for (const request of requests) checkRequest(request);

  const defaultSeconds = mode === "burn" ? defaultBurnSeconds : benchSecondsPerStep * requests.length;
  const durationSeconds = options.durationSeconds === undefined ? defaultSeconds : options.durationSeconds;
  const seconds = durationSeconds === null ? longestStepSeconds : stepSeconds(durationSeconds / requests.length, mode);
  const steps = requests.map((request) => ({ ...request, seconds, required: named !== undefined }));
  return { mode, cards, steps, durationSeconds, expectGpus };
}

/** A benchmark measures each step in one piece. */
const stepSeconds = (share: number, mode: PlanOptions["mode"]): number =>
  mode === "bench" ? share : share / Math.ceil(share / longestStepSeconds);

function expandName(name: string): Pick<WorkRequest, "workload" | "variant">[] {
  const [workload = "", ...rest] = name.trim().toLowerCase().split(":");
  const variants = rest.length > 0 ? [rest.join(":")] : workloads.find((info) => info.name === workload)?.variants;
  return (variants ?? [""]).map((variant) => ({ workload, variant }));
}

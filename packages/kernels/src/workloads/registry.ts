import { UsageError, type WorkRequest } from "@burnwatch/contract";
import { allReduce, allReduceAcrossNodes } from "../ranks/all-reduce.ts";
import { fullLoad } from "../ranks/full-load.ts";
import { peerCopy } from "../ranks/peer-copy.ts";
import { attention } from "./attention/workload.ts";
import { calibration } from "./calibration/workload.ts";
import { crossover } from "./crossover/workload.ts";
import { gemmWorkloads } from "./gemm/workload.ts";
import { cacheWorkloads } from "./memory/caches.ts";
import { memoryGlobal } from "./memory/global.ts";
import { memtest } from "./memory/memtest.ts";
import { pcie } from "./memory/pcie.ts";
import { nbody } from "./nbody/workload.ts";
import { pulse } from "./pulse.ts";
import { silicon } from "./silicon/workload.ts";
import type { Workload } from "./workload.ts";

/** Those of this package. The runner adds training's. */
export const workloads: readonly Workload[] = [
  ...gemmWorkloads,
  attention,
  calibration,
  silicon,
  nbody,
  ...cacheWorkloads,
  memoryGlobal,
  pcie,
  memtest,
  pulse,
  crossover,
  peerCopy,
  allReduce,
  allReduceAcrossNodes,
  fullLoad,
];

/** The workload that a request names. Throws `UsageError` for a request that no card could run. */
export function checkRequest(
  { workload: name, variant, problem, implementation }: WorkRequest,
  registry = workloads,
): Workload {
  const workload = registry.find((candidate) => candidate.name === name);
  if (!workload) {
    throw new UsageError(`unknown workload "${name}"; choose from ${registry.map(({ name }) => name).join(", ")}`);
  }
  if (!workload.variants.includes(variant)) {
    const choices = workload.variants.join(", ");
    throw new UsageError(`${name} has no variant "${variant}"${choices && `; choose from ${choices}`}`);
  }
  if (implementation && !workload.implementations.includes(implementation)) {
    const choices = workload.implementations.join(", ");
    throw new UsageError(`${name} has no ${implementation} implementation; choose from ${choices}`);
  }
  if (problem !== undefined) workload.checkProblem(problem);
  return workload;
}

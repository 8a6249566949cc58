import { didYouMean, UsageError, type WorkRequest } from "@burnwatch/contract";
import type { WorkloadInfo } from "@burnwatch/kernels";
import * as kernels from "@burnwatch/kernels";
import { trainingWorkloads } from "@burnwatch/training";

export const workloads = [...kernels.workloads, ...trainingWorkloads];

export const checkRequest = (request: WorkRequest) => kernels.checkRequest(request, workloads);

export const kindOf = ({ workload }: { workload: string }) =>
  workloads.find(({ name }) => name === workload)?.traits?.kind;

export const isMultiGpuOnly = ({ workload }: { workload: string }): boolean =>
  workloads.some(({ name, multiGpuOnly }) => name === workload && multiGpuOnly);

export function workloadNamed(name: string): WorkloadInfo {
  const info = workloads.find((each) => each.name === name);
  if (info) return info;
  const names = workloads.map((each) => each.name);
  const family = names.filter((each) => each.startsWith(`${name}-`));
  const choices = family.length > 0 ? ` Choose from ${family.join(", ")}.` : didYouMean(name, names);
  const hint = choices || " `burnwatch bench --list` names them.";
  throw new UsageError(`there is no workload "${name}".${hint}`);
}

/** The work that `name:variant` means, or `name` with all its variants. Throws `UsageError` if there is none. */
export function expandWorkName(name: string): WorkRequest[] {
  const [workload = "", ...rest] = name.trim().toLowerCase().split(":");
  const { variants } = workloadNamed(workload);
  const requests = (rest.length > 0 ? [rest.join(":")] : variants).map((variant) => ({ workload, variant }));
  for (const request of requests) checkRequest(request);
  return requests;
}

import type { WorkRequest } from "@burnwatch/contract";
import * as kernels from "@burnwatch/kernels";
import { trainingWorkloads } from "@burnwatch/training";

export const workloads = [...kernels.workloads, ...trainingWorkloads];

export const checkRequest = (request: WorkRequest) => kernels.checkRequest(request, workloads);

export const kindOf = ({ workload }: { workload: string }) =>
  workloads.find(({ name }) => name === workload)?.traits?.kind;

export const isMultiGpuOnly = ({ workload }: { workload: string }): boolean =>
  workloads.some(({ name, multiGpuOnly }) => name === workload && multiGpuOnly);

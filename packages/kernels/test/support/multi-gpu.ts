// Shared with the GPU suite, so nothing here may need vitest.
import type { BackendName, WorkRequest } from "@burnwatch/contract";
import { backends } from "../../src/backends/backends.ts";
import type { Device } from "../../src/device/device.ts";
import { type Adapter, cacheChoices, openDeviceContext, survey } from "../../src/index.ts";
import type { Workload } from "../../src/workloads/workload.ts";
import { cacheDirectory, runUntilCovered } from "./exercise.ts";
import { type Fault, withFault } from "./faults.ts";

export interface MultiGpuOptions {
  throughHost?: boolean;
  /** Strikes the last rank. */
  fault?: Fault;
  slices?: number;
  /** Takes the place of the product's workloads. */
  workload?: Workload;
}

/** Runs a multi-GPU job, with a rank on each of these cards, until it has made every kind of check. */
export async function exerciseOnRanks(
  adapters: Adapter[],
  request: Partial<WorkRequest>,
  options: MultiGpuOptions = {},
) {
  const { throughHost = false, fault, slices, workload } = options;
  let opened = 0;
  async function open(adapter: Adapter, again: boolean): Promise<Device> {
    const device = await (await backends[adapter.backend]()).open(adapter, again);
    return ++opened === adapters.length && fault ? (await withFault(device, fault)).device : device;
  }
  const context = openDeviceContext({ adapters: [], cacheDirectory }, open, workload && [workload]);
  const placement = { ranks: adapters.map((adapter) => [adapter]), hardware: adapters[0]?.hardware, throughHost };
  const load = await context.prepare({ workload: "", variant: "", ...request }, 7, placement);
  await cacheChoices(load.choices);
  try {
    return { work: load.work, ...(await runUntilCovered(load, slices)) };
  } finally {
    load.dispose();
    context.close();
  }
}

/** The backend's first card, once for each rank. */
export async function ranksOnOneCard(backend: BackendName, ranks = 2): Promise<Adapter[]> {
  const [adapter] = (await survey(backend)).adapters;
  if (!adapter) throw new Error(`The ${backend} backend has no card.`);
  return Array.from({ length: ranks }, () => adapter);
}

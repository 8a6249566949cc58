// Shared with the GPU suite, so nothing here may need vitest.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { BackendName, Counted, Mismatch, WorkRequest } from "@burnwatch/contract";
import { backends } from "../../src/backends/backends.ts";
import { Arena } from "../../src/device/arena.ts";
import type { Device } from "../../src/device/device.ts";
import { looping } from "../../src/device/slices.ts";
import { Autotuner } from "../../src/device/tuning.ts";
import { cacheChoices, type Load, openDeviceContext, survey } from "../../src/index.ts";
import type { Shape } from "../../src/tiles/shape.ts";
import type { GemmKernel } from "../../src/workloads/gemm/kernels/gemm-kernel.ts";
import { checkedLoop } from "../../src/workloads/gemm/loop.ts";
import { type Precision, precisions } from "../../src/workloads/gemm/precisions.ts";
import type { Setting, Workload } from "../../src/workloads/workload.ts";

/** Tuning every model takes minutes on a real card, so its results can be kept from run to run. */
export const cacheDirectory = process.env.TEST_TUNING_CACHE ?? mkdtempSync(join(tmpdir(), "burnwatch-tuning-"));

export const precisionNamed = (name: string) => precisions.find((each) => each.name === name) as Precision;

/** The backend's first card, or with `architecture` that card posing as an older one. */
export async function openDevice(backend: BackendName, architecture?: number): Promise<Device> {
  const [adapter] = (await survey(backend)).adapters;
  if (!adapter) throw new Error(`The ${backend} backend has no card.`);
  const device = await (await backends[backend]()).open(adapter);
  return architecture ? Object.assign(device, { architecture }) : device;
}

/** Runs a load until it has made every kind of check and `slices` slices, or has found an error. */
export async function runUntilCovered(load: Pick<Load, "run">, slices = 2) {
  const stop = new AbortController();
  const total = { amount: 0, seconds: 0, checks: 0, slices: 0, mismatches: [] as Mismatch[], counted: [] as Counted[] };
  for await (const slice of load.run(stop.signal)) {
    total.amount += slice.amount;
    total.seconds += slice.seconds;
    total.checks += slice.checks;
    if (slice.counted) total.counted.push(slice.counted);
    total.mismatches.push(...slice.mismatches);
    if ((++total.slices >= slices && slice.covered) || total.mismatches.length > 0) stop.abort();
  }
  return total;
}

export async function exercise(device: Device, request: Partial<WorkRequest>, slices?: number, registry?: Workload[]) {
  const { adapter } = device;
  const context = openDeviceContext(
    { adapters: [adapter], hardware: adapter.hardware, cacheDirectory },
    async () => device,
    registry,
  );
  const load = await context.prepare({ workload: "", variant: "", ...request }, 7);
  await cacheChoices(load.choices);
  try {
    return { work: load.work, ...(await runUntilCovered(load, slices)) };
  } finally {
    load.dispose();
  }
}

export const settingOn = (device: Device) =>
  ({
    device,
    arena: new Arena(device),
    seed: 11,
    autotuner: new Autotuner({ cacheDirectory }),
    submit: () => device.submit(),
  }) as Setting;

/** Takes one way of multiplying through every kind of check. */
export async function exerciseGemmKernel(device: Device, precision: Precision, shape: Shape, kernel: GemmKernel) {
  const setting = settingOn(device);
  try {
    return await runUntilCovered(looping(device, await checkedLoop(setting, precision, shape, kernel)));
  } finally {
    setting.arena.free();
  }
}

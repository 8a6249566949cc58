import type { Implementation } from "@burnwatch/contract";
import { measuredOn, measuredRevision, models } from "@burnwatch/hardware";
import { expect, onTestFinished, test, vi } from "vitest";
import { listCards } from "../src/backends/cuda/cards.ts";
import { CudaError, type Driver } from "../src/backends/cuda/driver.ts";
import { arithmeticPeak } from "../src/device/peaks.ts";
import { type Adapter, type Hardware, workloads } from "../src/index.ts";
import { versionOf } from "../src/revision.ts";
import { formatShape } from "../src/tiles/shape.ts";
import { defaultShape } from "../src/workloads/gemm/problem.ts";
import { precisionNamed } from "./support/exercise.ts";

const adapter: Adapter = { backend: "cuda", kind: "gpu", model: "A card", vendor: "nvidia", memoryBytes: 80 * 2 ** 30 };
const card = (model: string, architecture: number, sms: number, megahertz: number, terabytes: number): Hardware => ({
  ...{ model: `NVIDIA ${model}`, architecture, sms, l2Bytes: 1 },
  maxClockHertz: megahertz * 1e6,
  memoryBytesPerSecond: terabytes * 1e12,
});
const b200 = card("B200", 100, 148, 1965, 7.7);
const rtx5090 = card("GeForce RTX 5090", 120, 170, 2407, 1.8);

test("a peak is the model's own, and the design's for a model that is not listed", () => {
  const teraflops = (hardware: Hardware, name: "fp32" | "bf16") =>
    Math.round(Number(arithmeticPeak(hardware, name).peak) / 1e12);
  expect([teraflops(b200, "fp32"), teraflops(rtx5090, "fp32"), teraflops(rtx5090, "bf16")]).toEqual([74, 105, 210]);
  expect(teraflops({ ...rtx5090, model: "NVIDIA RTX PRO 7000" }, "bf16")).toBe(419);
});

test.each([
  ["a B200", b200, "9472x8192x8192"],
  ["a B300", card("B300 SXM6 AC", 103, 148, 2032, 7.7), "18944x1024x1024"],
  ["an H800", card("H800", 90, 132, 1980, 3.35), "16896x1024x1024"],
  ["an RTX 5090", rtx5090, "21760x1024x1024"],
  ["an unknown design with HBM", { ...b200, architecture: 999 }, "9472x8192x8192"],
  ["an unknown design without", { ...rtx5090, architecture: 999 }, "21760x1024x1024"],
])("the FP64 problem of %s", (_, hardware, problem) => {
  expect(formatShape(defaultShape(precisionNamed("fp64"), adapter, hardware))).toBe(problem);
});

/** A driver of one card, which knows MPS's attribute only if it has an answer for it. */
function driverWith(mpsEnabled?: number): Driver {
  const give = (target: unknown, value: number) => (target as BigUint64Array).fill(BigInt(value));
  const calls: Record<string, (target: unknown, attribute: unknown) => unknown> = {
    cuDeviceGetCount: (target) => give(target, 1),
    cuDeviceGetAttribute(target, attribute) {
      if (attribute !== 133) return give(target, 1);
      if (mpsEnabled === undefined) throw new CudaError("cuDeviceGetAttribute gave CUDA_ERROR_INVALID_VALUE", 1);
      return give(target, mpsEnabled);
    },
  };
  return new Proxy({} as Driver, { get: (_, name: string) => calls[name] ?? (() => true) });
}

test.each([
  ["the driver says so", 1, {}, "MPS"],
  ["a variable is left over", 0, { CUDA_MPS_ACTIVE_THREAD_PERCENTAGE: "50" }, undefined],
  ["an old driver has that variable", undefined, { CUDA_MPS_ACTIVE_THREAD_PERCENTAGE: "50" }, "MPS"],
  ["an old driver has no trace of it", undefined, { CUDA_MPS_PIPE_DIRECTORY: import.meta.dirname }, undefined],
  ["HAMi limits the memory", 0, { CUDA_DEVICE_MEMORY_LIMIT_0: "3000m" }, "HAMi"],
])("what shares a card, where %s", (_, mpsEnabled, env, layer) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(listCards(driverWith(mpsEnabled))[0]?.adapter.sharedBy).toBe(layer);
});

test("the catalogue's rates are those of today's kernels", () => {
  const own = models.flatMap((model) => measuredOn(model) ?? []).filter(measuredRevision);
  expect(own).not.toEqual([]);
  for (const each of own) {
    const workload = workloads.find(({ name }) => name === each.workload.split(":")[0]);
    expect(workload && versionOf(workload, each), each.workload).toBe(measuredRevision(each));
  }
});

test("a kernel's revision is its own", () => {
  const revisions = { ptx: { wgmma: 2, mma: 1 }, wgsl: 3 };
  const of = (implementation: Implementation, kernel?: string, implementationVersion?: string) =>
    versionOf({ revisions }, { implementation, kernel, implementationVersion });
  expect([of("ptx", "wgmma 256x64x256"), of("ptx", "mma 128x64x128"), of("wgsl")]).toEqual(["2", "1", "3"]);
  expect([of("cublas", "wgmma", "13.1.0"), of("js")]).toEqual(["13.1.0", undefined]);
});

import { survey, UnsupportedError } from "@burnwatch/kernels";
import { afterEach, describe, expect, test, vi } from "vitest";
import { testedBackends } from "../../kernels/test/support/backends.ts";
import { exercise, openDevice } from "../../kernels/test/support/exercise.ts";
import { flipBit, withFault } from "../../kernels/test/support/faults.ts";
import { exerciseOnRanks } from "../../kernels/test/support/multi-gpu.ts";
import { gpt2, miniatureGpt } from "../src/graph/transformer.ts";
import { transformer } from "../src/networks.ts";
import { layOut } from "../src/trainer.ts";
import { fitted } from "../src/workload.ts";
import { healthyErrors, withSetting } from "./support/training.ts";
import { tinyGpt, tinyWorkload, transformerErrors } from "./support/transformer.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const tiny = { workload: tinyWorkload.name, problem: "1" };

// The GPU suite has every way, at larger sizes. Flash attention needs the longer sequence to fill two blocks.
test.each([
  { backend: "cuda", implementation: "ptx", precision: "bf16", model: miniatureGpt, batch: 1 },
  { backend: "cuda", implementation: "cublas", precision: "fp16", model: tinyGpt, batch: 2 },
] as const)(
  "every operation by $implementation in $precision agrees with float64",
  async ({ backend, model, batch, ...way }) => {
    const errors = await transformerErrors(await openDevice(backend), way, model, batch);
    expect(errors.filter(({ error }) => !(error < healthyErrors[way.precision]))).toEqual([]);
  },
);

test.each([
  ["CUDA 12.4", false],
  ["CUDA 12.6", true],
  ["CUDA 13.0", true],
])("on Hopper, %s is given linear layers by wgmma: %s", async (driver, isGiven) => {
  const [device, network] = [await openDevice("cuda", 90), transformer(miniatureGpt)];
  device.adapter.driver = driver;
  const engine = await withSetting(device, "bf16", (setting) =>
    network.openEngine({ ...setting, implementation: "ptx" }, "bf16"),
  );
  const linear = vi.spyOn(await import("../src/methods/tensor-cores/linear.ts"), "linearByWgmma");
  layOut(engine, network.derive(1, "bf16"));
  expect(linear.mock.calls.length > 0).toBe(isGiven);
});

test("two ranks end with the weights that one card gets from both batches", async () => {
  vi.stubEnv("FAKE_CUDA_CARDS", "2");
  vi.stubEnv("FAKE_CUDA_FREE_BYTES", String(2 ** 30));
  const { adapters } = await survey("cuda");
  const { mismatches, checks, work } = await exerciseOnRanks(
    adapters,
    { ...tiny, variant: "fp32" },
    { workload: tinyWorkload, slices: 1 },
  );
  expect([mismatches, work.amountPerRepeat]).toEqual([[], 256]);
  expect(checks).toBeGreaterThanOrEqual(2);
});

test("a small card gets a smaller batch, and one that is too small is excused", async () => {
  const [device, network] = [await openDevice("cuda"), transformer(gpt2)];
  const batchIn = (gibibytes: number) =>
    withSetting(device, "bf16", async (given) => {
      vi.spyOn(device, "freeBytes").mockResolvedValue(gibibytes * 2 ** 30);
      const setting = { ...given, hardware: device.adapter.hardware, request: { workload: "", variant: "bf16" } };
      const engine = await network.openEngine(setting, "bf16");
      return (await fitted(setting, network, (batch) => layOut(engine, network.derive(batch, "bf16")))).batch;
    });
  expect([await batchIn(40), await batchIn(7.5)]).toEqual([32, 8]);
  await expect(batchIn(1.5)).rejects.toThrow(UnsupportedError);
});

describe.runIf(testedBackends.includes("webgpu"))("on WebGPU", () => {
  test("a wrong bit now and then fails no other check than the repeat, and is traced to its operation", async () => {
    // Set-up takes three steps, each with one launch of this kernel. After those, every repeat of a step is struck.
    const when = (launch: number) => launch > 3 && launch % 2 === 0;
    const fault = { kernel: /^activate_back/, buffer: "y", when, damage: flipBit(20) };
    const { device } = await withFault(await openDevice("webgpu"), fault);
    const found = await withSetting(device, "fp32", async (setting) => {
      const load = await tinyWorkload.prepare({ ...setting, request: { ...tiny, variant: "fp32" } });
      const [stop, mismatches] = [new AbortController(), []] as [
        AbortController,
        { message: string; operation?: string }[],
      ];
      for await (const slice of load.run(stop.signal)) {
        mismatches.push(...slice.mismatches);
        if (mismatches.some(({ operation }) => operation)) stop.abort();
      }
      return { mismatches, operations: Object.keys(load.fingerprint?.digests ?? {}) };
    });
    expect(found.mismatches[0]?.message).toMatch(/other weights/);
    expect(found.mismatches.find(({ operation }) => operation)?.operation).toBe("layer 1 MLP output backward");
    expect(found.operations).toContain("layer 1 MLP output backward");
  });

  test("software is excused unless a batch is given", async () => {
    const request = { workload: tiny.workload, variant: "fp32" };
    await expect(exercise(await openDevice("webgpu"), request, 1, [tinyWorkload])).rejects.toThrow(/--batch 1/);
  });
});

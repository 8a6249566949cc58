import { describe, expect, onTestFinished, test, vi } from "vitest";
import { hasSoftwareVulkan } from "../../../test-support/tools.ts";
import { UnsupportedError } from "../src/api.ts";
import type { WebGpuDevice } from "../src/backends/webgpu/device.ts";
import type { Device } from "../src/device/device.ts";
import type { MatrixTiling } from "../src/tiles/matrices.ts";
import { instructionFor } from "../src/tiles/matrices.ts";
import { listCandidates as js } from "../src/workloads/gemm/kernels/cpu.ts";
import { listCandidates as cublas } from "../src/workloads/gemm/kernels/cublas.ts";
import type { GemmKernel, ListCandidates } from "../src/workloads/gemm/kernels/gemm-kernel.ts";
import { listCandidates as ptx } from "../src/workloads/gemm/kernels/ptx/index.ts";
import { coresGemm, coresTilings, matrixGemm, matrixTilings } from "../src/workloads/gemm/kernels/wgsl/index.ts";
import { precisions } from "../src/workloads/gemm/precisions.ts";
import { exercise, exerciseGemmKernel, openDevice, precisionNamed, settingOn } from "./support/exercise.ts";
import { always, flipBit, withFault } from "./support/faults.ts";

/** Two tiles down, no side a whole number of anything, and K long enough to go round the stages. */
const shapeFor = (name: string) => ({ m: 131, k: Math.ceil(3500 / precisionNamed(name).input.bits) | 1, n: 67 });

async function expectRight(device: Device, name: string, kernel: GemmKernel): Promise<void> {
  const { mismatches, checks } = await exerciseGemmKernel(device, precisionNamed(name), shapeFor(name), kernel);
  expect(mismatches, kernel.name).toEqual([]);
  expect(checks).toBeGreaterThan(2);
}

async function expectAllRight(
  device: Device,
  listCandidates: ListCandidates,
  name: string,
  limit?: number,
): Promise<void> {
  const { candidates } = await listCandidates(settingOn(device), precisionNamed(name), shapeFor(name));
  expect(candidates).not.toEqual([]);
  for (const kernel of candidates.slice(0, limit)) await expectRight(device, name, kernel);
}

const namesWith = (implementation: string) =>
  precisions
    .filter(({ implementations }) => implementations.some((each) => each === implementation))
    .map(({ name }) => name);

test.each(namesWith("js"))("%s on the CPU", async (name) => expectAllRight(await openDevice("cpu"), js, name));

test.each(namesWith("ptx"))("every %s kernel of ours for Ada", async (name) =>
  expectAllRight(await openDevice("cuda", 89), ptx, name),
);

// The fake driver has the kernels with Ampere's three stages, and room for them.
test.each(["fp64", "fp16", "int8"])("%s on Pascal's ordinary cores", async (name) =>
  expectAllRight(await openDevice("cuda", 61), ptx, name),
);

test.each([
  ["fp64", 1],
  ["fp32", 2],
  ["tf32", 1],
  ["fp16", 2],
  ["bf16", 2],
  ["fp8", 1],
  ["int8", 1],
])("%s is described to cuBLAS rightly in each of its %i orders", async (name, orders) =>
  expectAllRight(await openDevice("cuda"), cublas, name, orders),
);

test.each([
  ["gemm-bf16", 75],
  ["gemm-tf32", 70],
  ["gemm-fp8", 80],
  ["gemm-int8", 60],
  ["gemm-int4", 70],
])("%s is unsupported on compute capability %i, with the reason", async (workload, architecture) => {
  const attempt = exercise(await openDevice("cuda", architecture), { workload });
  await expect(attempt).rejects.toThrow(`the card has no ${workload.slice(5)} hardware`);
});

test("without cuBLAS our own kernels take over, but for FP8 on an old driver, which is skipped with advice", async () => {
  vi.stubEnv("BURNWATCH_CUBLAS", "/absent");
  onTestFinished(() => void vi.unstubAllEnvs());
  const device = await openDevice("cuda");
  for (const workload of ["gemm-fp32", "gemm-fp8"]) {
    expect((await exercise(device, { workload, problem: "8" })).work.implementation).toBe("ptx");
  }
  device.adapter.driver = "CUDA 12.2";
  const refusal = await exercise(device, { workload: "gemm-fp8" }).catch((error: unknown) => error);
  expect(refusal).toBeInstanceOf(UnsupportedError);
  expect(String(refusal)).toMatch(/BURNWATCH_CUBLAS.*driver 550/);
});

describe.runIf(hasSoftwareVulkan())("in WGSL", async () => {
  const device = (await openDevice("webgpu")) as WebGpuDevice;

  test.each(coresTilings)("fp32 in tiles of $tile", (tiling) =>
    expectRight(device, "fp32", coresGemm(device, precisionNamed("fp32"), tiling, shapeFor("fp32"))),
  );

  test.each(["fp16", "int8"])("%s without subgroup matrices", async (name) => {
    for (const tiling of coresTilings.slice(-1)) {
      await expectRight(device, name, coresGemm(device, precisionNamed(name), tiling, shapeFor(name)));
    }
  });

  test.each(["fp16", "int8"])("%s on subgroup matrices, in every tiling", async (name) => {
    const instruction = instructionFor(device, precisionNamed(name));
    if (!instruction) throw new Error("The software adapter has no subgroup matrices.");
    for (const full of matrixTilings) {
      // At its full width, software Vulkan takes half a minute to compile the streaming kernel.
      const tiling = full.streams ? { ...full, results: [2, 2] as [number, number] } : full;
      await expectRight(device, name, matrixGemm(device, precisionNamed(name), instruction, tiling, shapeFor(name)));
    }
  });

  test("a tiling with more threads than vectors to move is withdrawn, since it would give wrong results", async () => {
    const small = { m: 8, n: 8, k: 8, input: "f16", sum: "f32", subgroupSize: 32 } as const;
    const tiling: MatrixTiling = { subgroups: [2, 2], results: [2, 2], steps: 2 };
    const { compile, output } = matrixGemm(device, precisionNamed("fp16"), small, tiling, shapeFor("fp16"));
    await expect(compile(output, settingOn(device).arena)).rejects.toBeInstanceOf(UnsupportedError);
  });

  test("another vendor's FP16 matrices get no exact products, which healthy ones may fail", async () => {
    const precision = precisionNamed("fp16");
    const radeon = { adapter: { kind: "gpu", vendor: "amd" } } as Device;
    const [instruction, tiling] = [instructionFor(device, precision), matrixTilings.at(-1)];
    if (!instruction || !tiling) throw new Error("The software adapter has no subgroup matrices.");
    const shape = { m: 30, k: 64, n: 30 };
    const rounding = await withFault(device, { kernel: /^gemm/, buffer: "c", when: always, damage: flipBit(0, 5) });
    const kernel = matrixGemm(rounding.device, precision, instruction, tiling, shape);
    const { inexact } = matrixGemm(radeon, precision, instruction, tiling, shape);
    const errors = async (each: GemmKernel) => (await exerciseGemmKernel(device, precision, shape, each)).mismatches;
    expect(await errors({ ...kernel, inexact })).toEqual([]);
    expect(await errors(kernel)).not.toEqual([]);
  });

  test.each(["1x1x1", "1x300x1", "33x1x65"])("the problem %s", async (problem) => {
    const { work, mismatches } = await exercise(device, { workload: "gemm-fp32", problem });
    expect(mismatches).toEqual([]);
    expect(work).toMatchObject({
      problem,
      implementation: "wgsl",
      implementationVersion: expect.stringMatching(/^\d+$/),
    });
  });
});

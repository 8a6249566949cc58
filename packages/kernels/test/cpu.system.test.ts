import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { hasTool } from "../../../test-support/tools.ts";
import type { CpuDevice } from "../src/backends/cpu/device.ts";
import { cpuGemmOn } from "../src/backends/cpu/product.ts";
import { formats } from "../src/tiles/formats.ts";
import { exercise, openDevice } from "./support/exercise.ts";
import { productsAreExact } from "./support/products.ts";

const device = (await openDevice("cpu")) as CpuDevice;
afterEach(() => void vi.unstubAllEnvs());

test.runIf(hasTool("Clang", process.env.TEST_WASM_COMPILER ?? ""))(
  "the committed WebAssembly matches its source",
  async () => {
    const script = join(import.meta.dirname, "../../../scripts/generate-wasm.mjs");
    expect((await promisify(execFile)(process.execPath, [script, "--check"])).stderr).toBe("");
  },
);

test("without OpenBLAS, GEMM runs on our own kernel and says so", async () => {
  vi.stubEnv("BURNWATCH_BLAS", "/nowhere");
  const { work } = await exercise(device, { workload: "gemm-fp32", problem: "40" });
  expect(work).toMatchObject({
    implementation: "js",
    cpu: expect.stringMatching(/^\d+ threads? of .*WebAssembly SIMD$/),
  });
  await expect(exercise(device, { workload: "gemm-fp32", implementation: "blas" })).rejects.toThrow("BURNWATCH_BLAS");
});

describe.runIf(hasTool("OpenBLAS", process.env.TEST_OPENBLAS ?? ""))("with OpenBLAS", () => {
  test.each(["gemm-fp32", "gemm-fp64"])("%s takes it, and passes every check", async (workload) => {
    vi.stubEnv("BURNWATCH_BLAS", process.env.TEST_OPENBLAS);
    const { work, mismatches } = await exercise(device, { workload, problem: "301x257x130" });
    expect([work.implementation, work.cpu, mismatches]).toEqual(["blas", expect.stringMatching(/OpenBLAS \d/), []]);
  });

  test("it multiplies in every layout that training needs", async () => {
    vi.stubEnv("BURNWATCH_BLAS", process.env.TEST_OPENBLAS);
    await fc.assert(productsAreExact(device, await cpuGemmOn(device, "blas", formats.f32)), {
      seed: 1,
      numRuns: 20,
    });
  });
});

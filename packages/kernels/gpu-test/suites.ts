// The GPU suite uses Node's own test runner, so that it runs on a host that has only the product's dependencies.
import assert from "node:assert/strict";
import { describe, type TestContext, test } from "node:test";
import type { Device } from "../src/device/device.ts";
import { UnsupportedError, workloads } from "../src/index.ts";
import type { GemmKernel } from "../src/workloads/gemm/kernels/gemm-kernel.ts";
import type { Precision } from "../src/workloads/gemm/precisions.ts";
import { exercise, exerciseGemmKernel } from "../test/support/exercise.ts";
import { expectCaught } from "../test/support/expect-caught.ts";
import { faultCasesOn } from "../test/support/fault-cases.ts";
import { referenceErrors } from "../test/support/silicon.ts";

/** More tiles than a large card runs at once, and no side a whole number of them. */
export const oddShape = { m: 2309, k: 5003, n: 2051 };

export async function expectRight(device: Device, precision: Precision, kernel: GemmKernel): Promise<void> {
  assert.deepEqual((await exerciseGemmKernel(device, precision, oddShape, kernel)).mismatches, [], kernel.name);
}

export async function unlessUnsupported(context: TestContext, attempt: () => Promise<void>): Promise<void> {
  try {
    await attempt();
  } catch (error) {
    if (!(error instanceof UnsupportedError)) throw error;
    context.skip(error.message);
  }
}

const smallProblems: Record<string, string> = { nbody: "70001", memtest: "3000MiB", crossover: "100x33" };

export function testWorkloads(device: Device): void {
  describe("workloads other than GEMM, attention and training", () => {
    for (const { name, variants } of workloads.filter(
      ({ name, traits, multiGpuOnly }) => traits?.kind !== "gemm" && name !== "attention" && !multiGpuOnly,
    )) {
      for (const variant of variants) {
        test(`${name} ${variant}`, (context) => {
          async function expectClean() {
            const request = { workload: name, variant, problem: smallProblems[name] };
            const { mismatches, checks } = await exercise(device, request);
            assert.deepEqual(mismatches, []);
            assert.ok(checks > 0);
          }
          // The driver decides whether WebGPU can time an upload.
          const mayBeUnsupported = device.adapter.backend === "webgpu" && variant === "to-card";
          return mayBeUnsupported ? unlessUnsupported(context, expectClean) : expectClean();
        });
      }
    }
  });
}

export function testAttention(device: Device, title: string): void {
  for (const variant of ["full", "causal"]) {
    test(`${title}, ${variant}`, async () => {
      for (const problem of ["1x512", "37x1536"]) {
        assert.deepEqual((await exercise(device, { workload: "attention", variant, problem })).mismatches, [], problem);
      }
    });
  }
}

export function testSilicon(device: Device, title = "silicon"): void {
  test(`${title} agrees with the host on every kind of operand`, async () => {
    assert.deepEqual(await referenceErrors(device, 64), []);
  });
}

export function testFaults(device: Device): void {
  describe("the checks catch", () => {
    for (const faultCase of faultCasesOn(device.adapter.backend)) {
      test(faultCase.name, () => expectCaught(device, faultCase));
    }
  });
}

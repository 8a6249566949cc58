import { after, test } from "node:test";
import type { WebGpuDevice } from "../src/backends/webgpu/device.ts";
import { instructionFor } from "../src/tiles/matrices.ts";
import { coresGemm, coresTilings, matrixGemm, matrixTilings } from "../src/workloads/gemm/kernels/wgsl/index.ts";
import { openDevice, precisionNamed } from "../test/support/exercise.ts";
import { expectRight, oddShape, testFaults, testSilicon, testWorkloads } from "./suites.ts";

const device = (await openDevice("webgpu")) as WebGpuDevice;

for (const precision of ["fp32", "fp16", "int8"].map(precisionNamed)) {
  const instruction = instructionFor(device, precision);
  const candidates = [
    ...coresTilings
      .slice(precision.name === "fp32" ? 0 : -2)
      .map((tiling) => coresGemm(device, precision, tiling, oddShape)),
    ...(instruction ? matrixTilings.map((tiling) => matrixGemm(device, precision, instruction, tiling, oddShape)) : []),
  ];
  for (const kernel of candidates) {
    test(`${precision.name} by ${kernel.name}`, () => expectRight(device, precision, kernel));
  }
}

testSilicon(device);
testWorkloads(device);
testFaults(device);
after(() => device.close());

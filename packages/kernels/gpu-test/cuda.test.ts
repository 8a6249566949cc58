import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { listCandidates as cublas } from "../src/workloads/gemm/kernels/cublas.ts";
import { listCandidates as ptx } from "../src/workloads/gemm/kernels/ptx/index.ts";
import { precisions } from "../src/workloads/gemm/precisions.ts";
import { openDevice, settingOn } from "../test/support/exercise.ts";
import {
  expectRight,
  oddShape,
  testAttention,
  testFaults,
  testSilicon,
  testWorkloads,
  unlessUnsupported,
} from "./suites.ts";

const device = await openDevice("cuda");
const own = device.adapter.hardware?.architecture ?? 0;

// PTX for an older card runs on a newer one, so one card tests the kernels of every generation before it.
const generations = [...new Set([60, 61, 70, 75, 80, 89, own].filter((architecture) => architecture <= own))];

for (const [name, listCandidates, architectures] of [
  ["cuBLAS", cublas, [own]],
  ["our PTX", ptx, generations],
] as const) {
  for (const architecture of architectures) {
    describe(`${name} for compute capability ${architecture}`, () => {
      for (const precision of precisions) {
        test(precision.name, (context) =>
          unlessUnsupported(context, async () => {
            const posing = await openDevice("cuda", architecture);
            const { candidates } = await listCandidates(settingOn(posing), precision, oddShape);
            assert.notEqual(candidates.length, 0);
            for (const kernel of candidates.slice(0, 3)) await expectRight(posing, precision, kernel);
          }),
        );
      }
    });
  }
}

for (const architecture of generations)
  testSilicon(await openDevice("cuda", architecture), `silicon for ${architecture}`);
for (const architecture of new Set(own >= 80 ? [80, own] : [])) {
  testAttention(await openDevice("cuda", architecture), `attention for ${architecture}`);
}
testWorkloads(device);
testFaults(device);

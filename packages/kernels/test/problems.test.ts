import { UsageError } from "@burnwatch/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { confirmUnambiguous } from "../src/backends/webgpu/open.ts";
import { arithmeticPeak } from "../src/device/peaks.ts";
import { type Adapter, checkRequest, type Hardware, workloads } from "../src/index.ts";
import { formatShape } from "../src/tiles/shape.ts";
import { operationsOf as attentionOperations, parseProblem } from "../src/workloads/attention/problem.ts";
import { breakEven } from "../src/workloads/crossover/study.ts";
import { accumulatorFormat, precisions } from "../src/workloads/gemm/precisions.ts";
import { defaultShape, operationsOf, parseShape } from "../src/workloads/gemm/problem.ts";
import { precisionNamed } from "./support/exercise.ts";

const card: Adapter = { backend: "cuda", kind: "gpu", model: "A card", vendor: "nvidia", memoryBytes: 80 * 2 ** 30 };
const h100: Hardware = {
  architecture: 90,
  sms: 132,
  maxClockHertz: 1.98e9,
  memoryBytesPerSecond: 3.35e12,
  l2Bytes: 50 * 2 ** 20,
};
const seeded = { seed: 20261225, numRuns: 300 };

test("operations and peaks agree with published figures", () => {
  expect(operationsOf(parseShape("20480x15360x10240"))).toBe(6_442_450_944_000);
  const p100 = { ...h100, architecture: 60, sms: 56, maxClockHertz: 1.303e9 };
  expect(Number(arithmeticPeak(p100, "fp32").peak) / 1e12).toBeCloseTo(9.3, 1);
  expect(Number(arithmeticPeak(h100, "fp32").peak) / 1e12).toBeCloseTo(67, 0);
  expect(arithmeticPeak({ ...h100, architecture: 999 }, "fp32")).toEqual({});
});

test.each([
  ["V100 SXM2", 70, 80, 1.53, { fp64: 7.8, fp32: 15.7, fp16: 125 }],
  ["T4", 75, 40, 1.59, { fp32: 8.1, fp16: 65, int8: 130, int4: 260 }],
  ["A100", 80, 108, 1.41, { fp64: 19.5, fp32: 19.5, tf32: 156, fp16: 312, bf16: 312, int8: 624 }],
  ["A10", 86, 72, 1.695, { fp32: 31.2, tf32: 62.5, bf16: 125 }],
  ["L4", 89, 58, 2.04, { fp32: 30.3, tf32: 60, fp16: 121, bf16: 121, fp8: 242, int8: 242 }],
  ["L40S", 89, 142, 2.52, { fp32: 91.6, tf32: 183, fp8: 733, int8: 733 }],
  ["H100 PCIe", 90, 114, 1.755, { fp64: 51, fp32: 51.2 }],
])("the peaks of the %s are its rated ones to 1%%", (_, architecture, sms, gigahertz, rated) => {
  const hardware = { ...h100, architecture, sms, maxClockHertz: gigahertz * 1e9 };
  for (const [name, tera] of Object.entries(rated)) {
    const { peak } = arithmeticPeak(hardware, precisionNamed(name).name);
    expect(Math.abs(Number(peak) / 1e12 / tera - 1), name).toBeLessThan(0.01);
  }
});

test("FP16 with FP32 accumulation has no rated peak on Pascal", () => {
  for (const architecture of [60, 61]) expect(arithmeticPeak({ ...h100, architecture }, "fp16")).toEqual({});
});

test.each([
  ["fp64", "2816x16384x3072"],
  ["fp32", "2816x32768x3072"],
  ["bf16", "2816x65536x3072"],
  ["fp8", "8448x65536x4096"],
])("an H100's %s problem stays %s, since its history depends on that", (name, problem) => {
  expect(formatShape(defaultShape(precisionNamed(name), card, h100))).toBe(problem);
});

test("every card's problem is a valid one that takes at most a quarter of its memory", () => {
  const cards = fc.record({ sms: fc.integer({ min: 1, max: 200 }), gibibytes: fc.constantFrom(2, 4, 16, 80) });
  fc.assert(
    fc.property(cards, fc.constantFrom(...precisions), ({ sms, gibibytes }, precision) => {
      const shape = defaultShape(precision, { ...card, memoryBytes: gibibytes * 2 ** 30 }, { ...h100, sms });
      const { m, k, n } = parseShape(formatShape(shape));
      const bits = (2 * m * k + k * n) * precision.input.bits + m * n * accumulatorFormat(precision).bits;
      expect(bits / 8).toBeLessThanOrEqual(gibibytes * 2 ** 28);
    }),
    seeded,
  );
});

test.each(["640x480x320", " 640 X 480 x 320 ", "640×480×320"])("reads the size %j", (text) => {
  expect(parseShape(text)).toEqual({ m: 640, k: 480, n: 320 });
});

test.each([
  ["gemm-fp32", "0x1x1", "from 1 to 65536"],
  ["gemm-fp32", "64x64", "MxKxN"],
  ["gemm-fp32", "65536", "at most 2147483648 elements"],
  ["nbody", "1e6", "1 to 16777216 bodies"],
  ["memtest", "1.5GiB", "whole number"],
  ["memory-l1", "16KiB", "chooses its own size"],
  ["crossover", "2000", "from 1 to 1024"],
])("%s refuses the size %s", (workload, problem, cause) => {
  expect(() => checkRequest({ workload, variant: "", problem })).toThrow(cause);
});

test("any text as a size is taken or is a usage error, and every sweep is valid", () => {
  for (const { name: workload, variants, sweep } of workloads) {
    const check = (problem: string) => checkRequest({ workload, variant: variants[0] ?? "", problem });
    for (const problem of sweep) expect(check(problem).name).toBe(workload);
    fc.assert(
      fc.property(fc.stringMatching(/^[0-9xKMGiB .,-]{0,12}$/), (problem) => {
        try {
          check(problem);
        } catch (error) {
          expect(error).toBeInstanceOf(UsageError);
        }
      }),
      { ...seeded, numRuns: 50 },
    );
  }
});

test("the break-even point is where the card starts to win for good", () => {
  const timing = (mean: number) => ({ mean, deviation: 0 });
  const rows = [3, 1, 4, 8].map((cpu, index) => ({
    repeats: 2 ** index,
    cpu: timing(cpu),
    transfer: timing(1),
    compute: timing(1),
    speedUp: cpu / 2,
  }));
  expect([0, 3, 7].map((setUp) => breakEven(rows, setUp))).toEqual([4, 8, undefined]);
});

test("WebGPU refuses a card that its name does not single out", () => {
  const [first, second] = ["0000:10:00.0", "0000:11:00.0"].map((pci) => ({ ...card, pci })) as [Adapter, Adapter];
  expect(() => confirmUnambiguous(second, [first, second])).toThrow("cannot tell");
  expect(() => confirmUnambiguous(second, [first])).toThrow("no longer offers");
  expect(() => confirmUnambiguous(second, [second])).not.toThrow();
});

test.each([
  ["8192", /HEADSxLENGTH/],
  ["0x512", /HEADSxLENGTH/],
  ["4x1000", /multiple of 512 up to 32768/],
  ["1x65536", /multiple of 512 up to 32768/],
  ["4096x8192", /at most 16777216/],
])("attention refuses the size %s, and says why", (problem, reason) => {
  expect(() => checkRequest({ workload: "attention", variant: "full", problem })).toThrow(reason);
});

test("attention counts its two products, and half of them under a causal mask", () => {
  const problem = parseProblem(" 64 × 8192 ");
  expect([false, true].map((causal) => attentionOperations(problem, causal))).toEqual([2 ** 41, 2 ** 40]);
});

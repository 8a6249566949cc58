import { describe, expect, test } from "vitest";
import { UnsupportedError, workloads } from "../src/index.ts";
import { testedBackends } from "./support/backends.ts";
import { exercise, openDevice } from "./support/exercise.ts";

const everyVariant = workloads
  .filter(({ multiGpuOnly }) => !multiGpuOnly)
  .flatMap(({ name, variants }) => variants.map((variant) => ({ workload: name, variant })));

const unsupported = {
  cpu: ["memory-l1", "memory-shared", "memory-l2", "pcie", "crossover", "silicon", "attention"],
  cuda: [] as string[],
  webgpu: ["gemm-fp64", "gemm-tf32", "gemm-bf16", "gemm-fp8", "gemm-int4", "gemm-int1", "attention"],
};

function smallProblem(workload: string): string | undefined {
  if (workload.startsWith("gemm") || workload === "pulse") return "40";
  return { attention: "1x512", nbody: "1100", crossover: "4", "memory-global": "1MiB", memtest: "1MiB" }[workload];
}

describe.each(testedBackends)("on %s", async (backend) => {
  const device = await openDevice(backend);

  test.each(everyVariant)("$workload $variant runs clean or says why it cannot", async (request) => {
    const attempt = exercise(device, { ...request, problem: smallProblem(request.workload) });
    if (unsupported[backend].includes(request.workload)) {
      await expect(attempt).rejects.toThrow(UnsupportedError);
      await expect(attempt).rejects.toThrow(/needs the .* backend/);
      return;
    }
    const { work, mismatches, checks, amount, seconds } = await attempt;
    expect(mismatches).toEqual([]);
    expect(Math.min(checks, amount, seconds, work.amountPerRepeat, work.memoryBytes)).toBeGreaterThan(0);
    expect(Boolean(work.kernel)).toBe(/^(gemm|pulse)/.test(request.workload));
  });

  test.each([1, 2, 129, 2500])("nbody takes %i bodies, and counts each pair once a step", async (bodies) => {
    const { work, mismatches } = await exercise(device, { workload: "nbody", problem: String(bodies) });
    expect(mismatches).toEqual([]);
    expect(work.amountPerRepeat).toBe(10 * 20 * bodies ** 2);
  });
});

test("memtest takes nine tenths of the free memory", async () => {
  const device = await openDevice("cuda");
  device.freeBytes = async () => 10 * 2 ** 20;
  expect((await exercise(device, { workload: "memtest" })).work.problem).toBe("9MiB");
});

test("memtest refuses a card whose memory is mostly taken", async () => {
  const device = await openDevice("cuda");
  device.freeBytes = async () => 2 ** 19;
  await expect(exercise(device, { workload: "memtest" })).rejects.toThrow("only 1 MiB of the card's 4 MiB are free");
});

test("memtest is covered only after six marches over every part", async () => {
  const device = Object.assign(await openDevice("cpu"), { maxBufferBytes: 2 ** 15 });
  const { amount, work, mismatches } = await exercise(device, { workload: "memtest", problem: "9001KiB" }, 1);
  expect(mismatches).toEqual([]);
  expect(work.amountPerRepeat).toBe(6 * 2 * 9001 * 1024);
  expect(amount).toBeGreaterThanOrEqual(work.amountPerRepeat);
});

test("crossover times eleven repeat counts", async () => {
  const { crossover } = (await exercise(await openDevice("cuda"), { workload: "crossover", problem: "16" })).work;
  expect(crossover?.rows.map(({ repeats }) => repeats)).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]);
  for (const { cpu, transfer, compute, speedUp } of crossover?.rows ?? []) {
    expect(speedUp).toBeCloseTo(cpu.mean / (transfer.mean + compute.mean));
  }
});

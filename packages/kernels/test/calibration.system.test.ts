import { addCounted, type Counted, type WorkRequest } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { spansIn } from "../src/device/cycles.ts";
import type { Kernel } from "../src/device/kernel.ts";
import { testedBackends } from "./support/backends.ts";
import { exercise, openDevice } from "./support/exercise.ts";

const calibration = { workload: "calibration" };

test.each(testedBackends)("on %s, calibration catches a product that is slightly wrong", async (backend) => {
  const device = await openDevice(backend);
  const compile = device.compile.bind(device);
  async function compileWrongly(kernel: Kernel) {
    const launch = await compile(kernel);
    return (blocks: number, args: Parameters<typeof launch>[1]) =>
      launch(blocks, Object.assign(args, { oneBits: Number(args.oneBits) + 1 }));
  }
  Object.assign(device, { compile: compileWrongly });
  const { mismatches } = await exercise(device, calibration);
  expect(mismatches[0]?.message).toMatch(/wrong words/);
});

async function countedOn(request: Partial<WorkRequest>): Promise<Counted> {
  const { counted } = await exercise(await openDevice("cuda"), request);
  return counted.reduce(addCounted, undefined) ?? expect.unreachable("Nothing was counted.");
}

test("calibration gives the work in each of the card's own cycles, and its true clock", async () => {
  const { amount, cycles, seconds } = await countedOn(calibration);
  expect(amount / cycles).toBeCloseTo(252, 1);
  expect(cycles / seconds / 1.98e9).toBeCloseTo(1, 3);
});

test("a GEMM's cycles are counted", async () => {
  const { amount, cycles, seconds } = await countedOn({ workload: "gemm-fp32", problem: "64" });
  expect(amount % (2 * 64 ** 3)).toBe(0);
  expect(cycles / seconds / 1.98e9).toBeCloseTo(1, 2);
});

test("a table gives the span of each SM that noted a moment", () => {
  const [first, time] = [2n ** 60n, 1_800_000_000n * 10n ** 9n];
  const table = BigUint64Array.of(0n, 0n, 0n, 0n, 0n, ~first, first + 990n, ~time, time + 500n, 8n);
  expect(spansIn(table.buffer)).toEqual([{ cycles: 990, seconds: 5e-7, warps: 8 }]);
});

import { expect, test } from "vitest";
import type { Device } from "../src/device/device.ts";
import { openDeviceContext } from "../src/index.ts";
import { cacheDirectory, openDevice, runUntilCovered } from "./support/exercise.ts";
import { flipBit, onlyAt, withFault } from "./support/faults.ts";

/** Two steps that hold the pattern, and then `memtest`. */
async function memtestAfterArithmetic(device: Device) {
  const context = openDeviceContext({ adapters: [device.adapter], cacheDirectory }, async () => device);
  for (const seed of [1, 2])
    (await context.prepare({ workload: "calibration", variant: "", retention: true }, seed)).dispose();
  const load = await context.prepare({ workload: "memtest", variant: "", problem: "64KiB" }, 3);
  const { mismatches } = await runUntilCovered(load);
  return { bytes: load.work.retained?.bytes, messages: mismatches.map(({ message }) => message) };
}

const damaged = async (device: Device, bit: number, index: number) =>
  (await withFault(device, { kernel: /^write_sweep/, buffer: "sink", when: onlyAt(0), damage: flipBit(bit, index) }))
    .device;

test("a sound card holds part of its free memory", async () => {
  expect(await memtestAfterArithmetic(await openDevice("cuda"))).toEqual({ bytes: 2 ** 20, messages: [] });
});

test("words that changed meanwhile are summed up by bit and by stride", async () => {
  let device = await openDevice("cuda");
  for (const [bit, row] of [
    [9, 1],
    [9, 2],
    [30, 7],
  ] as const)
    device = await damaged(device, bit, 1024 * row + 5);
  expect((await memtestAfterArithmetic(device)).messages).toEqual([
    expect.stringMatching(
      /held its pattern .* 3 wrong words: .*2 in bit 9, 1 in bit 30; all a multiple of 4096 bytes apart$/,
    ),
  ]);
});

test.each([{ unifiedMemory: true }, { sharedBy: "MPS" }])("nothing is held with %j", async (change) => {
  const device = await openDevice("cuda");
  Object.assign(device, { adapter: { ...device.adapter, ...change } });
  expect((await memtestAfterArithmetic(device)).bytes).toBeUndefined();
});

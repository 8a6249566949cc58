import fc from "fast-check";
import { expect, test } from "vitest";
import { SetupError } from "../src/api.ts";
import type { CpuDevice } from "../src/backends/cpu/device.ts";
import { Heap } from "../src/backends/cpu/heap.ts";
import { cpuGemmOn } from "../src/backends/cpu/product.ts";
import { formats } from "../src/tiles/formats.ts";
import { openDevice } from "./support/exercise.ts";
import { productsAreExact } from "./support/products.ts";

test("the CPU multiplies any shape, in any layout, and adds to C", async () => {
  const device = (await openDevice("cpu")) as CpuDevice;
  await fc.assert(productsAreExact(device, await cpuGemmOn(device, "js", formats.f32)), { seed: 1, numRuns: 40 });
});

test("the heap gives freed memory out again, as zeros, and refuses more than it has", () => {
  const heap = new Heap();
  const [first, second] = [heap.take(4096).fill(7), heap.take(4096).fill(9)];
  heap.release(first);
  const [small, large] = [heap.take(1024), heap.take(4096)];
  expect([small.byteOffset, large.byteOffset]).toEqual([first.byteOffset, second.byteOffset + 4096]);
  expect([Math.max(...small), Math.min(...second)]).toEqual([0, 9]);
  expect(() => heap.take(2 ** 32)).toThrow(SetupError);
});

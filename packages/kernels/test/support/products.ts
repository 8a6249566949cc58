import fc from "fast-check";
import { expect } from "vitest";
import type { CpuDevice } from "../../src/backends/cpu/device.ts";
import type { CpuGemm } from "../../src/backends/cpu/product.ts";
import { Arena } from "../../src/device/arena.ts";
import { mix } from "../../src/device/mix.ts";

const upTo = (max: number) => fc.integer({ min: 1, max });
const products = fc.record({
  m: upTo(70),
  k: upTo(600),
  n: upTo(300),
  aAlongK: fc.boolean(),
  bAlongK: fc.boolean(),
  accumulates: fc.boolean(),
});

/** On small whole numbers, whose sums FP32 holds in any order. */
export const productsAreExact = (device: CpuDevice, { multiply }: CpuGemm) =>
  fc.asyncProperty(products, async (product) => {
    const { m, k, n, aAlongK, bAlongK, accumulates } = product;
    const arena = new Arena(device);
    const valueAt = (matrix: number, index: number) => (mix(3 * index + matrix) % 15) - 7;
    async function matrix(which: number, length: number) {
      const buffer = await arena.allocate(4 * length);
      device.write(
        buffer,
        Float32Array.from({ length }, (_, index) => valueAt(which, index)),
      );
      return buffer;
    }
    const [a, b, c] = [await matrix(0, m * k), await matrix(1, k * n), await matrix(2, m * n)];
    multiply({ ...product, a, b, c });
    const wrong = new Float32Array(device.read(c, 0, 4 * m * n)()).findIndex((got, index) => {
      const [row, column] = [Math.floor(index / n), index % n];
      let sum = accumulates ? valueAt(2, index) : 0;
      for (let depth = 0; depth < k; depth++) {
        sum +=
          valueAt(0, aAlongK ? row * k + depth : depth * m + row) *
          valueAt(1, bAlongK ? column * k + depth : depth * n + column);
      }
      return got !== sum;
    });
    arena.free();
    expect(wrong).toBe(-1);
  });

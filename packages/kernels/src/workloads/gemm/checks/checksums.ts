import type { Arena } from "../../../device/arena.ts";
import { blocksFor, type Device } from "../../../device/device.ts";
import type { Shape } from "../../../tiles/shape.ts";
import { roundedSumError } from "../kernels/gemm-kernel.ts";
import {
  differs,
  expectedError,
  isExact,
  type PendingCheck,
  type Product,
  toleranceMargin,
  typicalOutput,
} from "./check.ts";
import { sumInputs, sumRowsAndColumns, viewSums } from "./checksum-kernels.ts";

/** For the sum of `length` outputs: their own errors, and those of the float sums on both sides. */
function tolerance(product: Product, length: number): number {
  if (isExact(product)) return 0;
  const error = expectedError(product) + roundedSumError(length) + roundedSumError(product.inputs.k);
  return toleranceMargin * Math.sqrt(length) * typicalOutput(product) * error;
}

/** A check that covers every element, through the sums of C's rows and columns. */
export async function prepareChecksums(device: Device, arena: Arena, { m, k, n }: Shape) {
  const launchInputs = await device.compile(sumInputs);
  const launchSums = await device.compile(sumRowsAndColumns);
  const totals = await arena.allocate(2 * k * 4);
  const sums = await arena.allocate(2 * (m + n) * 4);

  return (product: Product): PendingCheck => {
    const { c, stride, format, inputs } = product;
    launchInputs(blocksFor(2 * k, sumInputs), { totals, ...inputs });
    launchSums(blocksFor(m + n, sumRowsAndColumns), { c, totals, sums, ...inputs, ...format, stride });
    const readback = device.read(sums, 0, sums.bytes);

    return () => {
      const pairs = viewSums(inputs, readback());
      const wrongLines = (first: number, count: number, limit: number) =>
        [...Array(count).keys()].filter((line) =>
          differs(pairs[2 * (first + line) + 1] as number, pairs[2 * (first + line)] as number, limit),
        );
      const rows = wrongLines(0, m, tolerance(product, n));
      const columns = wrongLines(m, n, tolerance(product, m));
      if (rows.length + columns.length === 0) return undefined;
      return {
        check: isExact(product) ? "exact" : "checksum",
        message: `wrong sums in ${listLines("row", rows)} and ${listLines("column", columns)} of C`,
      };
    };
  };
}

function listLines(noun: string, lines: number[]): string {
  if (lines.length === 0) return `no ${noun}`;
  return lines.length === 1 ? `${noun} ${lines[0]}` : `${lines.length} ${noun}s from ${lines[0]} on`;
}

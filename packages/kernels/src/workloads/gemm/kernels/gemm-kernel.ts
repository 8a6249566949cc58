import type { Arena } from "../../../device/arena.ts";
import { roundUp } from "../../../device/device.ts";
import type { DeviceBuffer } from "../../../device/kernel.ts";
import type { Format } from "../../../tiles/formats.ts";
import type { Shape } from "../../../tiles/shape.ts";
import type { Setting } from "../../workload.ts";
import type { Layout } from "../layout.ts";
import type { Precision } from "../precisions.ts";

export interface Operands {
  a: DeviceBuffer;
  b: DeviceBuffer;
  /** Row-major, [padded.m][padded.n]. */
  c: DeviceBuffer;
}

/** Queues C = A times B. */
export type Multiply = (operands: Operands) => void;

/** One way to multiply a given problem: a kernel with its tiling, or a library's algorithm. */
export interface GemmKernel {
  name: string;
  /** The problem rounded up to whole tiles. The padding holds zeros, so no kernel needs code for edges. */
  padded: Shape;
  layout: { a: Layout; b: Layout };
  /** What random products write. Exact integer products write the precision's accumulator format. */
  output: Format;
  /** How far summing may stray, as a share of a typical output. */
  sumError: number;
  /** The bound on the integers of an exact product, where accumulators have fewer bits than a float has. */
  largestInteger?: number;
  /** Healthy hardware may round even small whole sums, so there are no exact products. */
  inexact?: boolean;
  compile(output: Format, arena: Arena): Promise<Multiply>;
}

/** An implementation's kernels for a problem, for autotuning, the likeliest to win first. */
export type ListCandidates = (
  setting: Setting,
  precision: Precision,
  shape: Shape,
) => Promise<{ candidates: GemmKernel[]; version?: string }>;

export const padTo = (shape: Shape, tile: Shape): Shape => ({
  m: roundUp(shape.m, tile.m),
  k: roundUp(shape.k, tile.k),
  n: roundUp(shape.n, tile.n),
});

/** Rounding to nearest errs both ways, so the error of `k` sums grows as a random walk. */
export const roundedSumError = (k: number, mantissaBits = 23) => Math.sqrt(k) * 2 ** -mantissaBits;

/** Tensor cores cut each partial sum short, so their errors add up, once for every four or more products. */
export const truncatedSumError = (k: number) => roundedSumError(k) + (k / 4) * 2 ** -23;

/** For FP16 arithmetic that sums 16 products at a time in FP16, which holds whole numbers up to 2048. */
export const fp16Accumulation = (k: number) => ({
  sumError: roundedSumError(k) + roundedSumError(16, 10),
  largestInteger: 11,
});

/** FP8 tensor cores keep about 14 bits of each partial sum. */
export const fp8Accumulation = (k: number) => ({ sumError: truncatedSumError(k) + 2 ** -8, largestInteger: 2 });

export const tileCount = (padded: Shape, tile: Shape) => (padded.m / tile.m) * (padded.n / tile.n);

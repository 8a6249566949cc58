// Matrix products on the CPU, by the host's BLAS or by our own kernel.
import type { Implementation } from "@burnwatch/contract";
import { roundUp } from "../../device/device.ts";
import { type DeviceBuffer, defineKernel } from "../../device/kernel.ts";
import { type Format, formatParams } from "../../tiles/formats.ts";
import type { Shape } from "../../tiles/shape.ts";
import type { CpuDevice } from "./device.ts";

/** C is row-major. An operand is [row][k] if it lies along K, and else [k][row], where the rows are those of A, or of B transposed. */
export interface Product extends Shape, Record<"a" | "b" | "c", DeviceBuffer> {
  aAlongK: boolean;
  bAlongK: boolean;
  /** Adds to C. */
  accumulates?: boolean;
}

export interface CpuGemm {
  /** Of the library. Absent for our own kernel. */
  version?: string;
  multiply(product: Product): void;
}

const gemm = defineKernel({
  name: "gemm",
  threads: 1,
  reads: { a: "u32", b: "u32" },
  writes: { c: "u32" },
  params: ["m", "k", "n", "aAlongK", "bAlongK", "accumulates", ...formatParams, "tileRows", "tileColumns"],
});

/** B's part of a tile then stays in the L2 cache. The kernel's panels are 5 rows and up to 8 columns. */
const [mostColumns, leastSide, panel] = [256, 48, { rows: 5, columns: 8 }];

/** Tiles that keep every thread busy to the end. A sum has the same order however C is cut. */
function tilesFor({ m, n }: Shape, threads: number) {
  const wanted = 4 * threads;
  let across = Math.ceil(n / mostColumns);
  while (n / across > Math.max(leastSide, (m * across) / wanted) && across < wanted) across++;
  const tileColumns = roundUp(n / across, panel.columns);
  const tileRows = roundUp(Math.max(leastSide / 2, m / Math.ceil(wanted / across)), panel.rows);
  return { tileRows, tileColumns, blocks: Math.ceil(m / tileRows) * Math.ceil(n / tileColumns) };
}

/** For inputs in `format`. Sums are in FP64 for FP64, in 32-bit integers for integers, and else in FP32. */
export async function cpuGemmOn(device: CpuDevice, implementation: Implementation, format: Format): Promise<CpuGemm> {
  if (implementation === "blas") return (await import("./blas.ts")).blasGemm(device, format);
  const launch = await device.compile(gemm);
  return {
    multiply(product) {
      const { blocks, ...tiles } = tilesFor(product, device.threads);
      const { aAlongK, bAlongK, accumulates = false } = product;
      launch(blocks, {
        ...product,
        ...format,
        ...tiles,
        aAlongK: Number(aAlongK),
        bAlongK: Number(bAlongK),
        accumulates: Number(accumulates),
      });
    },
  };
}

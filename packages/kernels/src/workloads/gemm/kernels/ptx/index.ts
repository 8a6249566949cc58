// Our own CUDA kernels, which need nothing but the driver.

import { UnsupportedError } from "../../../../api.ts";
import type { CudaDevice } from "../../../../backends/cuda/device.ts";
import { launchOf, loadsFp8ByMma } from "../../../../backends/cuda/modules.ts";
import { defineKernel } from "../../../../device/kernel.ts";
import { formatShape, type Shape } from "../../../../tiles/shape.ts";
import { bothOperands } from "../../layout.ts";
import { accumulatorFormat, type Precision } from "../../precisions.ts";
import { type GemmKernel, type ListCandidates, padTo, tileCount } from "../gemm-kernel.ts";
import { type Family, families, type Tiling } from "./families.ts";

/** Hopper's blocks come in pairs and stay for the whole product, one to an SM. */
function blocksOf({ adapter }: CudaDevice, family: Family, tiles: number): number {
  return family.name === "wgmma" ? 2 * Math.min(tiles, (adapter.hardware?.sms ?? 2) >> 1) : tiles;
}

function ptxGemm(device: CudaDevice, precision: Precision, family: Family, tiling: Tiling, shape: Shape): GemmKernel {
  const { tile } = tiling;
  const { name, module, layout, output, sumError, largestInteger } = family;
  const padded = padTo(shape, tile);
  const entry = `${name}_${precision.name}_${formatShape(tile)}`;
  const { threads, sharedBytes } = launchOf(module, device.architecture, entry);
  const kernel = defineKernel({
    name: entry,
    threads,
    reads: { a: "vec4u", b: "vec4u" },
    writes: { c: "u32" },
    params: ["m", "n", "stages", "wide"],
    cuda: { module, sharedBytes },
  });
  return {
    name: `${name} ${formatShape(tile)}`,
    padded,
    layout: bothOperands(layout),
    output,
    sumError,
    largestInteger,
    async compile(format) {
      const launch = await device.compile(kernel);
      const blocks = blocksOf(device, family, tileCount(padded, tile));
      const problem = { ...padded, stages: padded.k / tile.k, wide: format === accumulatorFormat(precision) ? 1 : 0 };
      return (operands) => launch(blocks, { ...operands, ...problem });
    },
  };
}

export const listCandidates: ListCandidates = async (setting, precision, shape) => {
  const device = setting.device as CudaDevice;
  const has = ({ since = 0, until = device.architecture }) =>
    since <= device.architecture && device.architecture <= until;
  const family = families[precision.name]?.find(has)?.family(precision, shape.k);
  if (!family) throw new UnsupportedError(`the card has no ${precision.name} hardware`);
  if (family.module === "mma-fp8" && !loadsFp8ByMma(device.adapter)) {
    throw new UnsupportedError("burnwatch's own FP8 kernel for this card needs driver 550 or later");
  }
  const tilings = family.tilings.filter(has);
  return { candidates: tilings.map((tiling) => ptxGemm(device, precision, family, tiling, shape)) };
};

import type { Arithmetic } from "../../../../device/peaks.ts";
import { type Format, formats, mantissaBits } from "../../../../tiles/formats.ts";
import type { Shape } from "../../../../tiles/shape.ts";
import { accumulatorFormat, type Precision } from "../../precisions.ts";
import {
  fp8Accumulation,
  fp16Accumulation,
  type GemmKernel,
  roundedSumError,
  truncatedSumError,
} from "../gemm-kernel.ts";

/** One entry point, which is named after its family, its precision and its tile. */
export interface Tiling {
  tile: Shape;
  /** The first compute capability that has it, where that is later than its family's. */
  since?: number;
}

/** The kernels of one CUDA source for one precision. */
export interface Family extends Pick<GemmKernel, "output" | "sumError" | "largestInteger"> {
  name: "wgmma" | "mma" | "wmma" | "cores";
  module: string;
  layout: GemmKernel["layout"]["a"];
  tilings: Tiling[];
}

const tiling = (m: number, n: number, k: number): Tiling => ({ tile: { m, n, k } });

const narrowOutputs: Partial<Record<Arithmetic, Format>> = { fp16: formats.f16, bf16: formats.bf16, fp8: formats.bf16 };

/** Rows of 128 swizzled bytes, and sums that are cut short. */
function onTensorCores(precision: Precision, k: number) {
  return {
    layout: { run: 1024 / precision.input.bits, swizzled: true },
    output: narrowOutputs[precision.name] ?? accumulatorFormat(precision),
    sumError: precision.name === "fp64" ? roundedSumError(k, 52) : truncatedSumError(k),
    ...(precision.name === "fp8" && fp8Accumulation(k)),
  };
}

function wgmma(precision: Precision, k: number): Family {
  const common = onTensorCores(precision, k);
  return { ...common, name: "wgmma", module: "wgmma", tilings: [tiling(256, 256, common.layout.run)] };
}

const mmaIn = (module: string) =>
  function mma(precision: Precision, k: number): Family {
    const common = onTensorCores(precision, k);
    const large = precision.name === "fp64" ? [] : [{ ...tiling(128, 256, common.layout.run), since: 80 }];
    return { ...common, name: "mma", module, tilings: [...large, tiling(128, 128, common.layout.run)] };
  };

function wmma(_precision: Precision, k: number): Family {
  return {
    name: "wmma",
    module: "wmma",
    layout: { run: 16 },
    output: formats.f32,
    sumError: truncatedSumError(k),
    tilings: [tiling(128, 128, 32)],
  };
}

function cores(precision: Precision, k: number): Family {
  const run = Math.ceil(32 / precision.input.bits);
  const output = accumulatorFormat(precision);
  const common = { name: "cores", module: "cores", layout: { run }, output } as const;
  if (precision.name === "fp16") return { ...common, ...fp16Accumulation(k), tilings: [tiling(128, 128, 16 * run)] };
  const deep = precision.name === "fp32" ? [{ ...tiling(128, 128, 16), since: 80 }] : [];
  return {
    ...common,
    sumError: roundedSumError(k, mantissaBits(output)),
    tilings: [...deep, tiling(128, 128, 8 * run)],
  };
}

const hopper = { since: 90, until: 90, family: wgmma };

/** For each precision, the families that compute capabilities from `since` to `until` have, the fastest first. */
export const families: Partial<
  Record<Arithmetic, { since: number; until?: number; family(precision: Precision, k: number): Family }[]>
> = {
  fp64: [
    { since: 80, family: mmaIn("mma-double") },
    { since: 60, family: cores },
  ],
  fp32: [{ since: 60, family: cores }],
  tf32: [hopper, { since: 80, family: mmaIn("mma-float") }],
  fp16: [hopper, { since: 75, family: mmaIn("mma-float") }, { since: 70, family: wmma }, { since: 60, family: cores }],
  bf16: [hopper, { since: 80, family: mmaIn("mma-float") }],
  fp8: [hopper, { since: 89, family: mmaIn("mma-fp8") }],
  int8: [hopper, { since: 75, family: mmaIn("mma-integer") }, { since: 61, family: cores }],
  int4: [{ since: 75, family: mmaIn("mma-integer") }],
  int1: [{ since: 75, family: mmaIn("mma-integer") }],
};

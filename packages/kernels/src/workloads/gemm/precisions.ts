import type { Implementation } from "@burnwatch/contract";
import type { Arithmetic } from "../../device/peaks.ts";
import { type Format, formats } from "../../tiles/formats.ts";

export interface Precision {
  name: Arithmetic;
  description: string;
  input: Format;
  /** Mantissa bits that the hardware reads, where it ignores some of the input's. */
  usedMantissaBits?: number;
  implementations: readonly Implementation[];
}

export const precisions: readonly Precision[] = [
  { name: "fp64", description: "FP64", input: formats.f64, implementations: ["cublas", "ptx", "blas", "js"] },
  {
    name: "fp32",
    description: "true FP32, never TF32",
    input: formats.f32,
    implementations: ["cublas", "ptx", "wgsl", "blas", "js"],
  },
  {
    name: "tf32",
    description: "TF32 with FP32 accumulation",
    input: formats.f32,
    usedMantissaBits: 10,
    implementations: ["cublas", "ptx", "js"],
  },
  {
    name: "fp16",
    description: "FP16 with FP32 accumulation",
    input: formats.f16,
    implementations: ["cublas", "ptx", "wgsl", "js"],
  },
  {
    name: "bf16",
    description: "BF16 with FP32 accumulation",
    input: formats.bf16,
    implementations: ["cublas", "ptx", "js"],
  },
  {
    name: "fp8",
    description: "FP8 (E4M3) with FP32 accumulation",
    input: formats.e4m3,
    implementations: ["cublas", "ptx", "js"],
  },
  {
    name: "int8",
    description: "8-bit integers with 32-bit accumulation",
    input: formats.i8,
    implementations: ["cublas", "ptx", "wgsl", "js"],
  },
  {
    name: "int4",
    description: "4-bit integers with 32-bit accumulation",
    input: formats.i4,
    implementations: ["ptx", "js"],
  },
  { name: "int1", description: "single bits, by AND and a count", input: formats.b1, implementations: ["ptx", "js"] },
];

export const isInteger = ({ input }: Precision) => input.exponentBits === 0;

/** The format of the accumulators, and that exact products are written in. */
export function accumulatorFormat(precision: Precision): Format {
  if (isInteger(precision)) return formats.i32;
  return precision.input.bits === 64 ? formats.f64 : formats.f32;
}

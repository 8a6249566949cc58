import type { Implementation } from "@burnwatch/contract";
import type { Arithmetic } from "../../device/peaks.ts";
import { type Format, formats } from "./formats.ts";

export interface Precision {
  name: Arithmetic;
  description: string;
  input: Format;
  /** Mantissa bits that the multiplier reads, where it ignores some of the input's. */
  usedMantissaBits?: number;
  /** The bound on the integers of an exact round, where sums are kept in fewer bits than a float has. */
  largestInteger?: number;
  implementations: readonly Implementation[];
}

export const precisions: readonly Precision[] = [
  {
    name: "fp32",
    description: "true FP32, never TF32",
    input: formats.f32,
    implementations: ["cublas", "wgsl", "js"],
  },
  {
    name: "bf16",
    description: "BF16 with FP32 sums",
    input: formats.bf16,
    implementations: ["cublas", "js"],
  },
];

export const isInteger = ({ input }: Precision) => input.exponentBits === 0;

/** The format that sums are kept in, and that exact rounds are written in. */
export function sumFormat(precision: Precision): Format {
  if (isInteger(precision)) return formats.i32;
  return precision.input.bits === 64 ? formats.f64 : formats.f32;
}

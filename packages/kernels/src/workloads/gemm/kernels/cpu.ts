import type { CpuDevice } from "../../../backends/cpu/device.ts";
import { cpuGemmOn } from "../../../backends/cpu/product.ts";
import { mantissaBits } from "../../../tiles/formats.ts";
import { bothOperands } from "../layout.ts";
import { accumulatorFormat } from "../precisions.ts";
import { type GemmKernel, type ListCandidates, padTo, roundedSumError } from "./gemm-kernel.ts";

export const listCandidates: ListCandidates = async ({ device, implementation }, precision, shape) => {
  // Inputs are filled 64 bits at a time.
  const padded = padTo(shape, { m: 1, k: 64 / precision.input.bits, n: 4 });
  const output = accumulatorFormat(precision);
  const { version, multiply } = await cpuGemmOn(device as CpuDevice, implementation, precision.input);
  const kernel: GemmKernel = {
    name: version ? "cblas" : "simd128",
    padded,
    layout: bothOperands({ run: padded.k }),
    output,
    sumError: roundedSumError(shape.k, mantissaBits(output)),
    compile: async () => (operands) => multiply({ ...operands, ...padded, aAlongK: true, bAlongK: true }),
  };
  return { candidates: [kernel], version };
};

// A 1 x 1 convolution, like a dense layer, is a plain matrix product.
import {
  computeTypes,
  type cublasOn,
  dataTypes,
  type Matmul,
  usesWorkspace,
} from "@burnwatch/kernels/backends/cuda/cublas.ts";
import type { Arena } from "@burnwatch/kernels/device/arena.ts";
import type { Convolution, Method } from "../engines/card.ts";
import { pixelsOf } from "../graph/operations.ts";
import { type Precision, typeIn } from "../graph/program.ts";

const algorithmsTried = 6;

const scale = { type: dataTypes.f32, one: Float32Array.of(1), zero: Float32Array.of(0) };

/** cuBLAS is column-major, so it sees each matrix transposed. */
const passes = {
  y: { left: "w", right: "x", result: "y" },
  x: { left: "w", right: "y", result: "x" },
  w: { left: "x", right: "y", result: "w" },
} as const;

export const isPlainProduct = ({ window: { kernel, stride } }: Convolution) => kernel[0] * kernel[1] * stride === 1;

export function cublasMethods(
  cublas: ReturnType<typeof cublasOn>,
  arena: Arena,
  precision: Precision,
  { pass, window, planes }: Convolution,
): Method[] {
  const { input, output } = window;
  const type = dataTypes[typeIn[precision]];
  const pixels = pixelsOf(window, output);
  const stored = {
    x: { type, rows: input.channels, columns: pixels },
    w: { type, rows: input.channels, columns: output.channels },
    y: { type, rows: output.channels, columns: pixels },
  };
  const { left, right, result } = passes[pass];
  const matmul: Matmul = {
    computeType: precision === "tf32" ? computeTypes.tf32 : computeTypes.f32,
    scale,
    count: planes,
    left: { ...stored[left], transposed: pass === "y" },
    right: { ...stored[right], transposed: pass === "w" },
    result: stored[result],
  };
  const plan = cublas.plan(matmul, (release) => arena.onFree(release));
  return plan.algorithms(algorithmsTried).map((algorithm, rank) => ({
    name: `cublas ${rank}`,
    prepare: async () => ({
      usesScratch: usesWorkspace(algorithm),
      on: (operands) => () =>
        plan.run(algorithm, {
          left: operands[left],
          right: operands[right],
          result: operands[result],
          workspace: operands.scratch,
        }),
    }),
  }));
}

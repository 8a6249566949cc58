import { UnsupportedError } from "../../../api.ts";
import { computeTypes, cublasOn, dataTypes, type Matmul, workspaceBytes } from "../../../backends/cuda/cublas.ts";
import type { CudaDevice } from "../../../backends/cuda/device.ts";
import type { Arithmetic } from "../../../device/peaks.ts";
import { type Format, formats } from "../../../tiles/formats.ts";
import type { Shape } from "../../../tiles/shape.ts";
import { accumulatorFormat, type Precision } from "../precisions.ts";
import {
  fp8Accumulation,
  type GemmKernel,
  type ListCandidates,
  padTo,
  roundedSumError,
  truncatedSumError,
} from "./gemm-kernel.ts";

/** Whether K is the contiguous index of A and of B. */
type Order = { a: boolean; b: boolean };

interface Recipe {
  computeType: number;
  output: Format;
  /** The first compute capability with hardware for it. */
  since: number;
  orders: Order[];
  accumulation(k: number): Pick<GemmKernel, "sumError" | "largestInteger">;
}

const kInner: Order = { a: true, b: true };
const kOuter: Order = { a: false, b: false };
const rowMajor: Order = { a: true, b: false };

const tensor = {
  computeType: computeTypes.f32,
  orders: [rowMajor, kInner],
  accumulation: (k: number) => ({ sumError: truncatedSumError(k) }),
};

const recipes: Partial<Record<Arithmetic, Recipe>> = {
  fp64: {
    computeType: computeTypes.f64,
    output: formats.f64,
    since: 0,
    orders: [rowMajor],
    accumulation: (k) => ({ sumError: roundedSumError(k, 52) }),
  },
  fp32: {
    computeType: computeTypes.f32,
    output: formats.f32,
    since: 0,
    orders: [kOuter, rowMajor],
    accumulation: (k) => ({ sumError: roundedSumError(k) }),
  },
  tf32: { ...tensor, computeType: computeTypes.tf32, output: formats.f32, since: 80, orders: [kInner] },
  fp16: { ...tensor, output: formats.f16, since: 0 },
  bf16: { ...tensor, output: formats.bf16, since: 80 },
  fp8: { ...tensor, output: formats.bf16, since: 89, orders: [kInner], accumulation: fp8Accumulation },
  int8: {
    computeType: computeTypes.i32,
    output: formats.i32,
    since: 61,
    orders: [kInner],
    accumulation: () => ({ sumError: 0 }),
  },
};

const algorithmsPerOrder = 2;

function dataTypeOf(format: Format): number {
  const name = Object.entries(formats).find(([, known]) => known === format)?.[0];
  return dataTypes[name as keyof typeof dataTypes];
}

function scaleFor(precision: Precision): Matmul["scale"] {
  const format = accumulatorFormat(precision);
  const array = format === formats.i32 ? Int32Array : format === formats.f64 ? Float64Array : Float32Array;
  return { type: dataTypeOf(format), one: array.of(1), zero: array.of(0) };
}

/** cuBLAS is column-major, and our row-major C is its transpose: B transposed times A transposed. */
function describe(precision: Precision, recipe: Recipe, { m, k, n }: Shape, order: Order, output: Format): Matmul {
  const type = dataTypeOf(precision.input);
  const stored = (side: number, alongK: boolean) => ({ type, rows: alongK ? k : side, columns: alongK ? side : k });
  return {
    computeType: recipe.computeType,
    scale: scaleFor(precision),
    left: { ...stored(n, order.b), transposed: order.b },
    right: { ...stored(m, order.a), transposed: !order.a },
    result: { type: dataTypeOf(output), rows: n, columns: m },
  };
}

function cublasGemm(
  device: CudaDevice,
  precision: Precision,
  recipe: Recipe,
  shape: Shape,
  order: Order,
  rank: number,
): GemmKernel {
  // Its fast kernels want each row to be a whole number of 16-byte vectors.
  const step = 128 / precision.input.bits;
  const padded = padTo(shape, { m: step, k: step, n: step });
  return {
    name: `${order.b ? "T" : "N"}${order.a ? "N" : "T"} ${rank}`,
    padded,
    layout: { a: { run: order.a ? padded.k : 1 }, b: { run: order.b ? padded.k : 1 } },
    output: recipe.output,
    ...recipe.accumulation(shape.k),
    async compile(output, arena) {
      const matmul = describe(precision, recipe, padded, order, output);
      const plan = cublasOn(device).plan(matmul, (release) => arena.onFree(release));
      // Exact products are too rare to tune.
      const algorithm = plan.algorithms(rank + 1)[output === recipe.output ? rank : 0];
      if (!algorithm) throw new UnsupportedError("cuBLAS has no algorithm for it on this card");
      const workspace = await arena.allocate(workspaceBytes);
      return ({ a, b, c }) => plan.run(algorithm, { left: b, right: a, result: c, workspace });
    },
  };
}

export const listCandidates: ListCandidates = async (setting, precision, shape) => {
  const device = setting.device as CudaDevice;
  const recipe = recipes[precision.name];
  if (!recipe || device.architecture < recipe.since) {
    throw new UnsupportedError(`the card has no ${precision.name} hardware`);
  }
  const candidates = Array.from({ length: algorithmsPerOrder }, (_, rank) =>
    recipe.orders.map((order) => cublasGemm(device, precision, recipe, shape, order, rank)),
  );
  return { candidates: candidates.flat(), version: cublasOn(device).version };
};

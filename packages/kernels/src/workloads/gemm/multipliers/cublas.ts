import { UnsupportedError } from "../../../api.ts";
import { computeTypes, cublasOn, dataTypes, type Matmul, workspaceBytes } from "../../../backends/cuda/cublas.ts";
import type { CudaDevice } from "../../../backends/cuda/device.ts";
import type { Arithmetic } from "../../../device/peaks.ts";
import { type Format, formats } from "../formats.ts";
import { type Precision, sumFormat } from "../precisions.ts";
import type { Shape } from "../problem.ts";
import { type Multiplier, type Offer, padTo, roundedSumError, truncatedSumError } from "./multiplier.ts";

type Layout = Multiplier["kInner"];

interface Recipe {
  computeType: number;
  output: Format;
  /** The first compute capability with hardware for it. */
  since: number;
  layouts: Layout[];
  sumError(k: number): number;
}

const kInner: Layout = { a: true, b: true };
const kOuter: Layout = { a: false, b: false };

const recipes: Partial<Record<Arithmetic, Recipe>> = {
  fp32: {
    computeType: computeTypes.f32,
    output: formats.f32,
    since: 0,
    layouts: [kOuter, { a: true, b: false }],
    sumError: roundedSumError,
  },
  bf16: {
    computeType: computeTypes.f32,
    output: formats.bf16,
    since: 80,
    layouts: [kInner],
    sumError: truncatedSumError,
  },
};

const algorithmsPerLayout = 4;

function dataTypeOf(format: Format): number {
  const name = Object.entries(formats).find(([, known]) => known === format)?.[0];
  return dataTypes[name as keyof typeof dataTypes];
}

function scaleFor(precision: Precision): Matmul["scale"] {
  const format = sumFormat(precision);
  const array = format === formats.i32 ? Int32Array : format === formats.f64 ? Float64Array : Float32Array;
  return { type: dataTypeOf(format), one: array.of(1), zero: array.of(0) };
}

/** cuBLAS is column-major, and our row-major C is its transpose: B transposed times A transposed. */
function describe(precision: Precision, recipe: Recipe, { m, k, n }: Shape, layout: Layout, output: Format): Matmul {
  const type = dataTypeOf(precision.input);
  const stored = (lines: number, alongK: boolean) => ({ type, rows: alongK ? k : lines, columns: alongK ? lines : k });
  return {
    computeType: recipe.computeType,
    scale: scaleFor(precision),
    left: { ...stored(n, layout.b), transposed: layout.b },
    right: { ...stored(m, layout.a), transposed: !layout.a },
    result: { type: dataTypeOf(output), rows: n, columns: m },
  };
}

export function cublasMultiplier(
  device: CudaDevice,
  precision: Precision,
  recipe: Recipe,
  shape: Shape,
  layout: Layout,
  rank: number,
): Multiplier {
  // Its fast kernels want each line to be a whole number of 16-byte vectors.
  const step = 128 / precision.input.bits;
  const padded = padTo(shape, { m: step, k: step, n: step });
  return {
    name: `${layout.b ? "T" : "N"}${layout.a ? "N" : "T"} ${rank}`,
    padded,
    kInner: layout,
    output: recipe.output,
    sumError: recipe.sumError(shape.k),
    async compile(output, arena) {
      const matmul = describe(precision, recipe, padded, layout, output);
      const plan = cublasOn(device).plan(matmul, (release) => arena.onFree(release));
      // Exact rounds are too rare to tune.
      const algorithm = plan.algorithms(rank + 1)[output === recipe.output ? rank : 0];
      if (!algorithm) throw new UnsupportedError("cuBLAS has no algorithm for it on this card");
      const workspace = await arena.allocate(workspaceBytes);
      return ({ a, b, c }) => plan.run(algorithm, { left: b, right: a, result: c, workspace });
    },
  };
}

export const offer: Offer = async (setting, precision, shape) => {
  const device = setting.device as CudaDevice;
  const recipe = recipes[precision.name];
  if (!recipe || device.architecture < recipe.since) {
    throw new UnsupportedError(`the card has no ${precision.name} hardware`);
  }
  const multipliers = Array.from({ length: algorithmsPerLayout }, (_, rank) =>
    recipe.layouts.map((layout) => cublasMultiplier(device, precision, recipe, shape, layout, rank)),
  );
  return { multipliers: multipliers.flat(), version: cublasOn(device).version };
};

// Products on subgroup matrices, which are a card's tensor cores: what GEMM and convolutions share.
import type { WebGpuDevice } from "../backends/webgpu/device.ts";
import { unroll } from "../device/unroll.ts";
import type { Staging } from "./cores.ts";
import type { Shape } from "./shape.ts";

/** A matrix product that the adapter does in one instruction. */
export interface Instruction extends Shape {
  input: "f16" | "i8";
  sum: "f32" | "i32";
  /** The most threads that a subgroup may have. */
  subgroupSize: number;
}

export interface MatrixTiling {
  /** Subgroups in a block, along M and N. */
  subgroups: [number, number];
  /** Result matrices in a subgroup, along M and N. */
  results: [number, number];
  /** Instructions along K in a stage. */
  steps: number;
}

export const tileOf = (instruction: Instruction, { subgroups, results, steps }: MatrixTiling): Shape => ({
  m: subgroups[0] * results[0] * instruction.m,
  n: subgroups[1] * results[1] * instruction.n,
  k: steps * instruction.k,
});

export const threadsOf = ({ subgroupSize }: Instruction, { subgroups }: MatrixTiling) =>
  subgroups[0] * subgroups[1] * subgroupSize;

/** The code that moves one operand from global memory through workgroup memory into matrices. */
export interface MatrixStaging extends Omit<Staging, "vector"> {
  /** Declares the matrices `<name><step>_<matrix>` of one instruction's depth. */
  take(step: number): string;
}

export const operandType = (name: "a" | "b", { input, m, n, k }: Instruction) =>
  name === "a" ? `subgroup_matrix_left<${input}, ${k}, ${m}>` : `subgroup_matrix_right<${input}, ${n}, ${k}>`;

/** What an operand's matrix is loaded as, where K is or is not the contiguous index. */
export const matrixType = (name: "a" | "b", instruction: Instruction, alongK: boolean) =>
  `${operandType(name, instruction)}, ${alongK === (name === "a") ? "row_major" : "col_major"}`;

/** A subgroup's matrices `sum<row>_<column>`, which `start` declares. They lie from `place`'s `part_row` and `part_column` on. */
export function matrixAccumulators(instruction: Instruction, { subgroups, results }: MatrixTiling) {
  const eachAccumulator = (line: (sum: string, row: number, column: number) => string) =>
    unroll(results[0], (row) => unroll(results[1], (column) => line(`sum${row}_${column}`, row, column)));
  // If subgroups are smaller than they may be, the spare ones repeat others' work.
  const place = /* wgsl */ `
      let part_row = subgroup % ${subgroups[0]} * ${results[0] * instruction.m};
      let part_column = subgroup / ${subgroups[0]} % ${subgroups[1]} * ${results[1] * instruction.n};`;
  const start = eachAccumulator(
    (sum) => `var ${sum} = subgroup_matrix_result<${instruction.sum}, ${instruction.n}, ${instruction.m}>();`,
  );
  const directives = {
    enable: `${instruction.input === "f16" ? "enable f16; " : ""}enable subgroups, chromium_experimental_subgroup_matrix;`,
    builtins: "@builtin(subgroup_id) subgroup: u32,",
  };
  return { directives, place, start, eachAccumulator };
}

/** The WGSL that loops over `stages`, and leaves their products in `matrixAccumulators`. */
export function matrixLoop(
  instruction: Instruction,
  tiling: MatrixTiling,
  { a, b }: Record<"a" | "b", MatrixStaging>,
  stages: string,
) {
  const { steps } = tiling;
  const { directives, place, start, eachAccumulator } = matrixAccumulators(instruction, tiling);
  const both = (part: "start" | "advance" | "fetch" | "stash") => `${a[part]}\n      ${b[part]}`;
  const take = (step: number) => `${a.take(step)}\n      ${b.take(step)}`;
  const multiply = (step: number) =>
    eachAccumulator(
      (sum, row, column) => `${sum} = subgroupMatrixMultiplyAccumulate(a${step}_${row}, b${step}_${column}, ${sum});`,
    );

  // The next stage waits in registers: a second one in workgroup memory leaves room for too few blocks.
  const main = /* wgsl */ `${place}
      ${both("start")}
      ${start}
      {
      ${both("fetch")}
      ${both("stash")}
      }
      for (var step = 1u; step <= ${stages}; step++) {
      let more = step < ${stages};
      ${both("advance")}
      ${both("fetch")}
      workgroupBarrier();
      ${take(0)}
      ${unroll(steps - 1, (step) => `${take(step + 1)}\n      ${multiply(step)}`)}
      workgroupBarrier();
      ${multiply(steps - 1)}
      ${both("stash")}
      }`;
  return { ...directives, declarations: `${a.declare}\n${b.declare}`, main };
}

/** The adapter's largest matrix instruction for a precision, if it has any. */
export function instructionFor(
  { matrixShapes, subgroupSize }: WebGpuDevice,
  { name }: { name: string },
): Instruction | undefined {
  if (name === "fp32") return undefined;
  const [input, sum] = name === "fp16" ? (["f16", "f32"] as const) : (["i8", "i32"] as const);
  const [largest] = matrixShapes
    .filter(({ componentType, resultComponentType }) => componentType === input && resultComponentType === sum)
    .sort((left, right) => right.M * right.N * right.K - left.M * left.N * left.K);
  return largest && { m: largest.M, n: largest.N, k: largest.K, input, sum, subgroupSize };
}

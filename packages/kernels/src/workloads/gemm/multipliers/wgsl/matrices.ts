// GEMM on subgroup matrices, which are a card's tensor cores. Operands are stored in runs of one stage's depth, so a
// tile's part of a stage is one block of memory. Each line of it gets one vector of padding in workgroup memory, so
// that the lines of a matrix fall in different banks.
import { defineKernel } from "../../../../device/kernel.ts";
import { lines } from "../../../../device/unroll.ts";
import type { Shape } from "../../problem.ts";
import type { Staging } from "./cores.ts";
import { tileOrderWgsl } from "./tile-order.ts";

/** A matrix product that the adapter does in one instruction. */
export interface Instruction extends Shape {
  input: "f16" | "i8";
  sum: "f32" | "i32";
  /** The most threads that a subgroup may have. */
  subgroupSize: number;
}

export interface MatrixTiling {
  /** Subgroups in a group, along M and N. */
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

/** The WGSL type of an operand's matrix, and its order where K is or is not the contiguous index. */
export function matrixType(name: "a" | "b", { input, m, n, k }: Instruction, alongK: boolean): string {
  const type =
    name === "a" ? `subgroup_matrix_left<${input}, ${k}, ${m}>` : `subgroup_matrix_right<${input}, ${n}, ${k}>`;
  return `${type}, ${alongK === (name === "a") ? "row_major" : "col_major"}`;
}

function plainStaging(name: "a" | "b", instruction: Instruction, tiling: MatrixTiling, padded: Shape) {
  const isA = name === "a";
  const side = isA ? "m" : "n";
  const tile = tileOf(instruction, tiling);
  const threads = threadsOf(instruction, tiling);
  const stepBytes = instruction.k * (instruction.input === "f16" ? 2 : 1);
  // An instruction may be too shallow for a step to start on a 16-byte vector.
  const vectorBytes = Math.min(16, stepBytes);
  const vector = `vec${vectorBytes / 4}u`;
  const width = (tiling.steps * stepBytes) / vectorBytes;
  const pitch = width + 16 / vectorBytes;
  const loads = (tile[side] * width) / threads;
  const matrices = tiling.results[isA ? 0 : 1];
  const type = matrixType(name, instruction, true);
  return {
    vector,
    declare: `var<workgroup> ${name}_tiles: array<${vector}, ${tile[side] * pitch}>;`,
    start: `var ${name}_from = ${isA ? "tile_row" : "tile_column"} * ${tile[side] * width} + lane;
      let ${name}_to = lane / ${width} * ${pitch} + lane % ${width};
      let ${name}_first = ${isA ? "part_row" : "part_column"} * ${pitch};`,
    advance: `${name}_from += select(0u, ${padded[side] * width}u, more);`,
    fetch: lines(loads, (load) => `let ${name}_next${load} = ${name}[${name}_from + ${load * threads}];`),
    stash: lines(loads, (load) => {
      const offset = ((load * threads) / width) * pitch;
      return `${name}_tiles[${name}_to + ${offset}] = ${name}_next${load};`;
    }),
    take: (step: number) =>
      lines(matrices, (matrix) => {
        const offset = matrix * instruction[side] * pitch + (step * stepBytes) / vectorBytes;
        const place = `&${name}_tiles, ${name}_first + ${offset}, ${pitch}`;
        return `let ${name}${step}_${matrix} = subgroupMatrixLoad<${type}>(${place});`;
      }),
  };
}

/** The loop over `stages`. It leaves a subgroup's matrices in `sum<row>_<column>`, from `part_row` and `part_column` on. */
export function matrixLoop(
  instruction: Instruction,
  { subgroups, results, steps }: MatrixTiling,
  { a, b }: Record<"a" | "b", MatrixStaging>,
  stages: string,
) {
  const both = (part: "start" | "advance" | "fetch" | "stash") => `${a[part]}\n      ${b[part]}`;
  const eachSum = (line: (sum: string, row: number, column: number) => string) =>
    lines(results[0], (row) => lines(results[1], (column) => line(`sum${row}_${column}`, row, column)));
  const take = (step: number) => `${a.take(step)}\n      ${b.take(step)}`;
  const multiply = (step: number) =>
    eachSum(
      (sum, row, column) => `${sum} = subgroupMatrixMultiplyAccumulate(a${step}_${row}, b${step}_${column}, ${sum});`,
    );

  // The next stage waits in registers: a second one in workgroup memory leaves room for too few groups.
  // If subgroups are smaller than they may be, the spare ones repeat others' work.
  const main = /* wgsl */ `
      let part_row = subgroup % ${subgroups[0]} * ${results[0] * instruction.m};
      let part_column = subgroup / ${subgroups[0]} % ${subgroups[1]} * ${results[1] * instruction.n};
      ${both("start")}
      ${eachSum((sum) => `var ${sum} = subgroup_matrix_result<${instruction.sum}, ${instruction.n}, ${instruction.m}>();`)}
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
      ${lines(steps - 1, (step) => `${take(step + 1)}\n      ${multiply(step)}`)}
      workgroupBarrier();
      ${multiply(steps - 1)}
      ${both("stash")}
      }`;
  const wgsl = {
    enable: `${instruction.input === "f16" ? "enable f16; " : ""}enable subgroups, chromium_experimental_subgroup_matrix;`,
    builtins: "@builtin(subgroup_id) subgroup: u32,",
    declarations: `${a.declare}\n${b.declare}`,
    main,
  };
  return { wgsl, eachSum };
}

export function matrixKernel(instruction: Instruction, tiling: MatrixTiling, padded: Shape) {
  const tile = tileOf(instruction, tiling);
  const a = plainStaging("a", instruction, tiling, padded);
  const b = plainStaging("b", instruction, tiling, padded);
  const { wgsl, eachSum } = matrixLoop(instruction, tiling, { a, b }, "p.steps");
  const store = eachSum((sum, row, column) => {
    const offset = row * instruction.m * padded.n + column * instruction.n;
    return `subgroupMatrixStore<row_major>(&c, corner + ${offset}, ${sum}, ${padded.n});`;
  });
  const main = /* wgsl */ `${tileOrderWgsl(padded, tile)}${wgsl.main}
      let corner = (tile_row * ${tile.m} + part_row) * ${padded.n} + tile_column * ${tile.n} + part_column;
      ${store}`;

  return defineKernel({
    name: "gemm",
    threads: threadsOf(instruction, tiling),
    reads: { a: a.vector, b: b.vector },
    writes: { c: instruction.sum },
    params: ["steps"],
    wgsl: { ...wgsl, main },
  });
}

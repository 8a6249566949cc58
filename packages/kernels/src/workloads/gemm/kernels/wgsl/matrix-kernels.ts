// The two GEMM kernels on subgroup matrices.
import { defineKernel } from "../../../../device/kernel.ts";
import { unroll } from "../../../../device/unroll.ts";
import {
  type Instruction,
  type MatrixStaging,
  type MatrixTiling,
  matrixAccumulators,
  matrixLoop,
  matrixType,
  operandType,
  threadsOf,
  tileOf,
} from "../../../../tiles/matrices.ts";
import type { Shape } from "../../../../tiles/shape.ts";
import { tileOrderWgsl } from "../../../../tiles/tile-order.ts";
import { stagedOperand, vectorsOf } from "./staged-operand.ts";

/** Puts a loop between the choice of a tile and the storing of its accumulators. */
function framed(
  instruction: Instruction,
  tiling: MatrixTiling,
  padded: Shape,
  loop: { declarations: string; main: string },
) {
  const tile = tileOf(instruction, tiling);
  const { directives, eachAccumulator } = matrixAccumulators(instruction, tiling);
  const { type } = vectorsOf(instruction);
  const store = eachAccumulator((sum, row, column) => {
    const offset = row * instruction.m * padded.n + column * instruction.n;
    return `subgroupMatrixStore<row_major>(&c, corner + ${offset}, ${sum}, ${padded.n});`;
  });
  const main = /* wgsl */ `${tileOrderWgsl(padded, tile)}${loop.main}
      let corner = (tile_row * ${tile.m} + part_row) * ${padded.n} + tile_column * ${tile.n} + part_column;
      ${store}`;

  return defineKernel({
    name: "gemm",
    threads: threadsOf(instruction, tiling),
    reads: { a: type, b: type },
    writes: { c: instruction.sum },
    params: ["steps"],
    wgsl: { ...directives, declarations: loop.declarations, main },
  });
}

/** Both operands go through workgroup memory, and are stored in runs of a stage's depth. */
export function stagedKernel(instruction: Instruction, tiling: MatrixTiling, padded: Shape) {
  function staging(name: "a" | "b", matrices: number): MatrixStaging {
    const operand = stagedOperand(name, instruction, tiling, padded, tiling.steps * vectorsOf(instruction).inStep);
    return {
      declare: operand.declare(1),
      start: operand.start,
      advance: `${name}_from += select(0u, ${operand.stride}u, more);`,
      fetch: unroll(operand.loads, (load) => `let ${name}_next${load} = ${operand.source(load)};`),
      stash: unroll(operand.loads, (load) => `${operand.target(load)} = ${name}_next${load};`),
      take: (step) => unroll(matrices, (matrix) => `let ${name}${step}_${matrix} = ${operand.matrix(step, matrix)};`),
    };
  }
  const stagings = { a: staging("a", tiling.results[0]), b: staging("b", tiling.results[1]) };
  return framed(instruction, tiling, padded, matrixLoop(instruction, tiling, stagings, "p.steps"));
}

/**
 * For subgroups that lie one below another, and so share only B. Each loads its A straight from global memory, in runs
 * of one instruction's depth, a stage ahead. That leaves workgroup memory to two deep stages of B, with one barrier
 * each. A pass of the loop takes both, so that every address in them is a constant. `tiling.steps` is even.
 */
export function streamingKernel(instruction: Instruction, tiling: MatrixTiling, padded: Shape) {
  const { steps } = tiling;
  const [rows, columns] = tiling.results;
  const { type, inStep } = vectorsOf(instruction);
  const { place, start, eachAccumulator } = matrixAccumulators(instruction, tiling);
  // With runs of one vector, the threads that store B meet in no bank.
  const b = stagedOperand("b", instruction, tiling, padded, 1);
  const strides = { a: padded.m * steps * inStep, b: b.stride };

  const advance = (name: "a" | "b") => `${name}_from = min(${name}_from + ${strides[name]}u, ${name}_last);`;
  const loadA = (step: number) =>
    unroll(rows, (row) => {
      const place = `&a, a_from + ${(step * padded.m + row * instruction.m) * inStep}, ${inStep}`;
      return `a${step}_${row} = subgroupMatrixLoad<${matrixType("a", instruction, true)}>(${place});`;
    });
  const fetchB = unroll(b.loads, (load) => `b_next${load} = ${b.source(load)};`);
  const stashB = (copy: number) => unroll(b.loads, (load) => `${b.target(load, copy)} = b_next${load};`);
  const takeB = (step: number, copy: number) =>
    unroll(columns, (column) => `b${step % 2}_${column} = ${b.matrix(step, column, copy)};`);
  const multiply = (step: number) =>
    eachAccumulator(
      (sum, row, column) =>
        `${sum} = subgroupMatrixMultiplyAccumulate(a${step}_${row}, b${step % 2}_${column}, ${sum});`,
    );
  const stage = (copy: number) => /* wgsl */ `
      ${advance("a")}
      ${stashB(1 - copy)}
      ${advance("b")}
      ${fetchB}
      ${unroll(steps - 1, (step) => [takeB(step + 1, copy), multiply(step), loadA(step)].join("\n      "))}
      workgroupBarrier();
      ${takeB(0, 1 - copy)}
      ${multiply(steps - 1)}
      ${loadA(steps - 1)}`;

  const main = /* wgsl */ `${place}
      ${start}
      var a_from = (tile_row * ${tileOf(instruction, tiling).m} + part_row) * ${inStep};
      ${b.start}
      let a_last = a_from + (2 * p.steps - 1) * ${strides.a};
      let b_last = b_from + (2 * p.steps - 1) * ${strides.b};
      ${unroll(steps, (step) => unroll(rows, (row) => `var a${step}_${row}: ${operandType("a", instruction)};`))}
      ${unroll(2, (set) => unroll(columns, (column) => `var b${set}_${column}: ${operandType("b", instruction)};`))}
      ${unroll(b.loads, (load) => `var b_next${load}: ${type};`)}
      ${unroll(steps, loadA)}
      ${[fetchB, stashB(0), advance("b"), fetchB].join("\n      ")}
      workgroupBarrier();
      ${takeB(0, 0)}
      for (var step = 0u; step < p.steps; step++) {${stage(0)}${stage(1)}
      }`;
  return framed(instruction, tiling, padded, { declarations: b.declare(2), main });
}

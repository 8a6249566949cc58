// Convolution on subgroup matrices, by the FP16 GEMM's loop.
import { unroll } from "@burnwatch/kernels/device/unroll.ts";
import {
  type Instruction,
  type MatrixStaging,
  type MatrixTiling,
  matrixLoop,
  matrixType,
  threadsOf,
  tileOf,
} from "@burnwatch/kernels/tiles/matrices.ts";
import { type Body, gatherCode } from "./frame.ts";
import type { Gather, Product } from "./products.ts";

/** Quads keep their order in workgroup memory, since a matrix can be loaded either way. Each row gets 16 bytes of padding. */
function staging(name: "a" | "b", gather: Gather, instruction: Instruction, tiling: MatrixTiling): MatrixStaging {
  const tile = tileOf(instruction, tiling);
  const { code, side, loads, spacing, inner, outer } = gatherCode(name, gather, tile, threadsOf(instruction, tiling));
  const [length, count] = gather.alongK ? [tile.k, side] : [side, tile.k];
  const pitch = length / 4 + 2;
  const [part, matrixSide] = name === "a" ? ["part_row", instruction.m] : ["part_column", instruction.n];
  const placeOf = (matrix: number, step: number) => {
    const [gemmRow, depth] = [`(${part} + ${matrix * matrixSide})`, step * instruction.k];
    return gather.alongK ? `${gemmRow} * ${pitch} + ${depth / 4}` : `${gemmRow} / 4 + ${depth * pitch}`;
  };
  const type = matrixType(name, instruction, gather.alongK);
  return {
    ...code,
    declare: `var<workgroup> ${name}_tiles: array<vec2u, ${count * pitch}>;`,
    stash: unroll(
      loads,
      (load) =>
        `${name}_tiles[(${outer} + ${load * spacing}) * ${pitch} + ${inner}] = bitcast<vec2u>(${name}_next${load});`,
    ),
    take: (step) =>
      unroll(
        tiling.results[name === "a" ? 0 : 1],
        (matrix) =>
          `let ${name}${step}_${matrix} = subgroupMatrixLoad<${type}>(&${name}_tiles, ${placeOf(matrix, step)}, ${pitch});`,
      ),
  };
}

export function matrixBody(product: Product, instruction: Instruction, tiling: MatrixTiling): Body {
  const { subgroups, results } = tiling;
  const [tile, threads] = [tileOf(instruction, tiling), threadsOf(instruction, tiling)];
  const stagings = { a: staging("a", product.a, instruction, tiling), b: staging("b", product.b, instruction, tiling) };
  const wgsl = matrixLoop(instruction, tiling, stagings, "steps");

  // Matrices can be stored only whole, so each row of them goes through workgroup memory to be scattered.
  const [stripRows, pitch, width] = [subgroups[0] * instruction.m, tile.n + 8, tile.n / 4];
  const emitStrip = (row: number) => /* wgsl */ `workgroupBarrier();
      ${unroll(results[1], (column) => `subgroupMatrixStore<row_major>(&strip, in_strip + ${column * instruction.n}, sum${row}_${column}, ${pitch});`)}
      workgroupBarrier();
      for (var strip_row = lane / ${width}; strip_row < ${stripRows}; strip_row += ${threads / width}) {
        let in_tile = strip_row / ${instruction.m} * ${results[0] * instruction.m} + ${row * instruction.m} + strip_row % ${instruction.m};
        let at = strip_row * ${pitch} + lane % ${width} * 4;
        let value = vec4(strip[at], strip[at + 1], strip[at + 2], strip[at + 3]);
        emit(result_row(tile_row * ${tile.m} + in_tile), tile_column * ${width} + lane % ${width}, value);
      }`;
  const main = /* wgsl */ `${wgsl.main}
      let in_strip = part_row / ${results[0]} * ${pitch} + part_column;
      ${unroll(results[0], emitStrip)}`;
  const declarations = `${wgsl.declarations}\nvar<workgroup> strip: array<f32, ${stripRows * pitch}>;`;
  return { tile, threads, wgsl: { ...wgsl, declarations, main } };
}

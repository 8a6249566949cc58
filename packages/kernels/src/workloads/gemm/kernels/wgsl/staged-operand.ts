import { UnsupportedError } from "../../../../api.ts";
import { type Instruction, type MatrixTiling, matrixType, threadsOf, tileOf } from "../../../../tiles/matrices.ts";
import type { Shape } from "../../../../tiles/shape.ts";

/** How an operand of this instruction is moved. One may be too shallow for a step to start on a 16-byte vector. */
export function vectorsOf({ input, k }: Instruction) {
  const elementBytes = input === "f16" ? 2 : 1;
  const bytes = Math.min(16, k * elementBytes);
  return { type: `vec${bytes / 4}u`, bytes, elements: bytes / elementBytes, inStep: (k * elementBytes) / bytes };
}

/**
 * The places of a GEMM's operand on its way through workgroup memory, which may hold several copies of a stage. It is
 * stored in runs of `run` vectors. Each row gets 16 bytes of padding, so that a matrix's rows fall in different banks.
 */
export function stagedOperand(
  name: "a" | "b",
  instruction: Instruction,
  tiling: MatrixTiling,
  padded: Shape,
  run: number,
) {
  const isA = name === "a";
  const side = isA ? "m" : "n";
  const height = tileOf(instruction, tiling)[side];
  const threads = threadsOf(instruction, tiling);
  const vectors = vectorsOf(instruction);
  const width = tiling.steps * vectors.inStep;
  const pitch = width + 16 / vectors.bytes;
  const loads = (height * width) / threads;
  if (!Number.isInteger(loads)) throw new UnsupportedError("a stage cannot be shared evenly among the threads");

  // One run of each of the tile's rows makes a stretch of global memory, and neighbouring threads move its vectors.
  const stretch = height * run;
  const [inBlock, depth] = threads > stretch ? [`lane % ${stretch}`, `lane / ${stretch} * ${run}`] : ["lane", "0"];
  const placeOf = (load: number) => ({
    row: ((load * threads) % stretch) / run,
    depth: Math.floor((load * threads) / stretch) * run,
  });
  return {
    /** Vectors that each thread moves for a stage. */
    loads,
    /** What `<name>_from` moves on by for the next stage. */
    stride: padded[side] * width,
    declare: (copies: number) => `var<workgroup> ${name}_tiles: array<${vectors.type}, ${copies * height * pitch}>;`,
    start: `var ${name}_from = ${isA ? "tile_row" : "tile_column"} * ${stretch} + ${inBlock} + ${depth} * ${padded[side]};
      let ${name}_to = ${inBlock} / ${run} * ${pitch} + lane % ${run} + ${depth};
      let ${name}_first = ${isA ? "part_row" : "part_column"} * ${pitch};`,
    source(load: number) {
      const { row, depth } = placeOf(load);
      return `${name}[${name}_from + ${row * run + depth * padded[side]}]`;
    },
    target(load: number, copy = 0) {
      const { row, depth } = placeOf(load);
      return `${name}_tiles[${name}_to + ${(copy * height + row) * pitch + depth}]`;
    },
    matrix(step: number, matrix: number, copy = 0) {
      const offset = (copy * height + matrix * instruction[side]) * pitch + step * vectors.inStep;
      return `subgroupMatrixLoad<${matrixType(name, instruction, true)}>(&${name}_tiles, ${name}_first + ${offset}, ${pitch})`;
    },
  };
}

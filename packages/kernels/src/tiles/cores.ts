// GEMM on the ordinary cores. Operands are stored [k][rows] in 32-bit cells, so both reach workgroup memory as plain
// vec4 copies, and each step is the outer product of a few vectors of A and a few of B, summed in registers.
import { defineKernel } from "../device/kernel.ts";
import { unroll } from "../device/unroll.ts";
import type { Shape } from "./shape.ts";
import { tileOrderWgsl } from "./tile-order.ts";

/** What a cell holds, and how to multiply it. */
export interface Cells {
  /** Numbers along K in a cell. */
  run: number;
  /** The WGSL types of a cell and of a sum. */
  cell: string;
  sum: string;
  enable?: string;
  /** Adds the product of two cells to `sum`, at this step of `steps` in a stage. */
  add(sum: string, a: string, b: string, step: number, steps: number): string;
}

export const cellKinds = {
  fp32: { run: 1, cell: "f32", sum: "f32", add: (sum, a, b) => `${sum} = fma(${a}, ${b}, ${sum});` },
  int8: { run: 4, cell: "u32", sum: "i32", add: (sum, a, b) => `${sum} += dot4I8Packed(${a}, ${b});` },
  // FP16 accumulators lose too much over a long K, so each stage's are moved into FP32.
  fp16: {
    run: 2,
    cell: "u32",
    sum: "f32",
    enable: "enable f16;",
    add(sum, a, b, step, steps) {
      const [before, pair] = [step === 0 ? "vec2h()" : `${sum}_after${step - 1}`, `${sum}_after${step}`];
      const product = `let ${pair} = fma(bitcast<vec2h>(${a}), bitcast<vec2h>(${b}), ${before});`;
      return step < steps - 1 ? product : `${product} ${sum} += f32(${pair}.x) + f32(${pair}.y);`;
    },
  },
} satisfies Record<string, Cells>;

export interface Tiling {
  /** What a block computes, and the cells along K that it stages at a time. */
  tile: Shape;
  /** The outputs of each thread, in multiples of 4. */
  rows: number;
  columns: number;
  /** How many of 32 neighbouring threads lie side by side along N. */
  lanesAcross: number;
}

export const threadsOf = ({ tile, rows, columns }: Tiling) => (tile.m / rows) * (tile.n / columns);

/** The code that brings one operand from global memory into two stages of workgroup memory. */
export interface Staging {
  declare: string;
  start: string;
  /** Moves on to the next stage, if there is `more`. */
  advance: string;
  /** Asks for a stage's values, which `stash` then puts in the workgroup's `stage`. */
  fetch: string;
  stash: string;
  /** The vector of the current stage that lies `offset` vectors after `first`, at a depth. */
  vector(depth: number, first: string, offset: number): string;
}

function plainStaging(name: "a" | "b", cells: Cells, tiling: Tiling, padded: Shape): Staging {
  const { tile } = tiling;
  const side = name === "a" ? "m" : "n";
  const width = tile[side] / 4;
  const pitch = padded[side] / 4;
  const threads = threadsOf(tiling);
  const stage = tile.k * width;
  const loads = stage / threads;
  const origin = `${name === "a" ? "tile_row" : "tile_column"} * ${width}`;
  return {
    declare: `var<workgroup> ${name}_tiles: array<vec4<${cells.cell}>, ${2 * stage}>;`,
    start: `var ${name}_from = ${origin} + lane / ${width} * ${pitch} + lane % ${width};`,
    advance: `${name}_from += select(0u, ${tile.k * pitch}u, more);`,
    fetch: unroll(
      loads,
      (load) => `let ${name}_next${load} = ${name}[${name}_from + ${(load * threads * pitch) / width}];`,
    ),
    stash: unroll(loads, (load) => `${name}_tiles[stage * ${stage} + lane + ${load * threads}] = ${name}_next${load};`),
    vector: (depth, first, offset) => `${name}_tiles[stage * ${stage} + ${first} + ${depth * width + offset}]`,
  };
}

/** The code that takes one operand from workgroup memory into registers. */
function registerCode(name: "a" | "b", cells: Cells, { rows, columns, lanesAcross }: Tiling, staging: Staging) {
  const vectors = (name === "a" ? rows : columns) / 4;
  // A thread's vectors lie this far apart, so that neighbouring threads read neighbouring vectors.
  const spacing = name === "a" ? 32 / lanesAcross : lanesAcross;
  return {
    ...staging,
    vectors,
    spacing,
    start: `${staging.start}
      ${unroll(2 * vectors, (index) => `var ${name}${index % 2}_${index >> 1}: vec4<${cells.cell}>;`)}`,
    take: (depth: number) =>
      unroll(
        vectors,
        (vector) => `${name}${depth % 2}_${vector} = ${staging.vector(depth, `${name}_first`, vector * spacing)};`,
      ),
  };
}

/**
 * The loop over `steps` stages. It leaves a thread's outputs in `sum<row>_<column>`, which lie `rowOf` and `columnOf`
 * after the tile's row `a_first * 4` and `b_first * 4`.
 */
export function coresLoop(cells: Cells, tiling: Tiling, stagings: Record<"a" | "b", Staging>, steps: string) {
  const { tile, rows, columns, lanesAcross } = tiling;
  const a = registerCode("a", cells, tiling, stagings.a);
  const b = registerCode("b", cells, tiling, stagings.b);
  const warpsAcross = tile.n / tiling.columns / lanesAcross;
  // Going to and fro, each product shares an operand with the last, which spares a read of the register file.
  const eachAccumulator = (line: (sum: string, row: number, column: number) => string) =>
    unroll(columns, (column) =>
      unroll(rows, (along) => {
        const row = column % 2 ? rows - 1 - along : along;
        return line(`sum${row}_${column}`, row, column);
      }),
    );
  const take = (depth: number) => `${a.take(depth)}\n      ${b.take(depth)}`;
  const cell = (name: string, depth: number, index: number) => `${name}${depth % 2}_${index >> 2}.${"xyzw"[index % 4]}`;
  const multiply = (depth: number) =>
    eachAccumulator((sum, row, column) =>
      cells.add(sum, cell("a", depth, row), cell("b", depth, column), depth, tile.k),
    );

  // The barrier comes before a stage's last step, whose arithmetic then hides the wait for the next stage's first.
  const main = /* wgsl */ `
      let a_first = lane / 32 / ${warpsAcross} * ${a.spacing * a.vectors} + lane % 32 / ${lanesAcross};
      let b_first = lane / 32 % ${warpsAcross} * ${b.spacing * b.vectors} + lane % ${lanesAcross};
      ${a.start}
      ${b.start}
      ${eachAccumulator((sum) => `var ${sum} = ${cells.sum}();`)}
      var stage = 0u;
      {
      ${[a.fetch, b.fetch, a.stash, b.stash].join("\n      ")}
      }
      workgroupBarrier();
      ${take(0)}
      for (var step = 1u; step <= ${steps}; step++) {
      let more = step < ${steps};
      ${[a.advance, b.advance, a.fetch, b.fetch].join("\n      ")}
      ${unroll(tile.k - 1, (depth) => `${take(depth + 1)}\n      ${multiply(depth)}`)}
      stage ^= 1;
      ${a.stash}
      ${b.stash}
      workgroupBarrier();
      ${take(0)}
      ${multiply(tile.k - 1)}
      }`;
  return {
    main,
    declarations: `${a.declare}\n${b.declare}`,
    eachAccumulator,
    rowOf: (row: number) => (row >> 2) * a.spacing * 4 + (row % 4),
    columnOf: (column: number) => (column >> 2) * b.spacing * 4 + (column % 4),
  };
}

export function coresKernel(cells: Cells, tiling: Tiling, padded: Shape) {
  const { tile } = tiling;
  const stagings = { a: plainStaging("a", cells, tiling, padded), b: plainStaging("b", cells, tiling, padded) };
  const { declarations, eachAccumulator, rowOf, columnOf, ...loop } = coresLoop(cells, tiling, stagings, "p.steps");
  // Hiding that `one` is 1 keeps the stores apart. Merged into vectors, they tie the accumulators to registers that clash.
  const store = eachAccumulator((sum, row, column) => {
    const offset = rowOf(row) * padded.n + columnOf(column & ~3);
    return `c[corner + ${offset} + ${column % 4} * one] = ${sum};`;
  });
  const main = /* wgsl */ `${tileOrderWgsl(padded, tile)}${loop.main}
      let corner = (tile_row * ${tile.m} + a_first * 4) * ${padded.n} + tile_column * ${tile.n} + b_first * 4;
      let one = min(p.steps, 1);
      ${store}`;

  return defineKernel({
    name: "gemm",
    threads: threadsOf(tiling),
    reads: { a: `vec4<${cells.cell}>`, b: `vec4<${cells.cell}>` },
    writes: { c: cells.sum },
    params: ["steps"],
    wgsl: { enable: cells.enable, declarations, main },
  });
}

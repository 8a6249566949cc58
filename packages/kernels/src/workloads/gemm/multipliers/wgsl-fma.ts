// FP32 GEMM in WGSL. A is stored [k][m] and B [k][n], so both reach workgroup memory as plain vec4 copies, and each
// step of K is the outer product of a few vectors of A and a few of B, summed in registers.
import { defineKernel } from "../../../device/kernel.ts";
import type { Shape } from "../problem.ts";
import { tileOrderWgsl } from "./tile-order.ts";

export interface Tiling {
  /** What a group computes, and the depth that it stages at a time. */
  tile: Shape;
  /** The outputs of each thread, in multiples of 4. */
  rows: number;
  columns: number;
  /** How many of 32 neighbouring threads lie side by side along N. */
  lanesAcross: number;
}

export const threadsOf = ({ tile, rows, columns }: Tiling) => (tile.m / rows) * (tile.n / columns);

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n      ");

/** The code that moves one operand from global memory through two stages of workgroup memory into registers. */
function operandCode(name: "a" | "b", tiling: Tiling, padded: Shape) {
  const { tile, lanesAcross } = tiling;
  const side = name === "a" ? "m" : "n";
  const width = tile[side] / 4;
  const pitch = padded[side] / 4;
  const threads = threadsOf(tiling);
  const stage = tile.k * width;
  const loads = stage / threads;
  const vectors = (name === "a" ? tiling.rows : tiling.columns) / 4;
  // A thread's vectors lie this far apart, so that neighbouring threads read neighbouring vectors.
  const spacing = name === "a" ? 32 / lanesAcross : lanesAcross;
  const origin = `${name === "a" ? "tile_row" : "tile_column"} * ${width}`;
  return {
    vectors,
    spacing,
    declare: `var<workgroup> ${name}_tiles: array<vec4f, ${2 * stage}>;`,
    start: `var ${name}_from = ${origin} + lane / ${width} * ${pitch} + lane % ${width};
      ${lines(2 * vectors, (index) => `var ${name}${index % 2}_${index >> 1}: vec4f;`)}`,
    advance: `${name}_from += select(0u, ${tile.k * pitch}u, more);`,
    fetch: lines(
      loads,
      (load) => `let ${name}_next${load} = ${name}[${name}_from + ${(load * threads * pitch) / width}];`,
    ),
    stash: lines(loads, (load) => `${name}_tiles[stage * ${stage} + lane + ${load * threads}] = ${name}_next${load};`),
    take: (depth: number) =>
      lines(vectors, (vector) => {
        const offset = depth * width + vector * spacing;
        return `${name}${depth % 2}_${vector} = ${name}_tiles[stage * ${stage} + ${name}_first + ${offset}];`;
      }),
  };
}

export function fmaKernel(tiling: Tiling, padded: Shape) {
  const { tile, rows, lanesAcross } = tiling;
  const a = operandCode("a", tiling, padded);
  const b = operandCode("b", tiling, padded);
  const warpsAcross = tile.n / tiling.columns / lanesAcross;
  const eachSum = (line: (sum: string, row: number, vector: number) => string) =>
    lines(rows, (row) => lines(b.vectors, (vector) => line(`sum${row}_${vector}`, row, vector)));
  const take = (depth: number) => `${a.take(depth)}\n      ${b.take(depth)}`;
  const multiply = (depth: number) =>
    eachSum((sum, row, vector) => {
      const scalar = `a${depth % 2}_${row >> 2}.${"xyzw"[row % 4]}`;
      return `${sum} = fma(vec4f(${scalar}), b${depth % 2}_${vector}, ${sum});`;
    });
  const store = eachSum((sum, row, vector) => {
    const offset = (((row >> 2) * a.spacing * 4 + (row % 4)) * padded.n) / 4 + vector * b.spacing;
    return `c[corner + ${offset}] = ${sum};`;
  });

  // The barrier comes before a stage's last step, whose arithmetic then hides the wait for the next stage's first.
  const main = /* wgsl */ `${tileOrderWgsl(padded, tile)}
      let a_first = lane / 32 / ${warpsAcross} * ${a.spacing * a.vectors} + lane % 32 / ${lanesAcross};
      let b_first = lane / 32 % ${warpsAcross} * ${b.spacing * b.vectors} + lane % ${lanesAcross};
      ${a.start}
      ${b.start}
      ${eachSum((sum) => `var ${sum} = vec4f();`)}
      var stage = 0u;
      {
      ${[a.fetch, b.fetch, a.stash, b.stash].join("\n      ")}
      }
      workgroupBarrier();
      ${take(0)}
      for (var step = 1u; step <= p.steps; step++) {
      let more = step < p.steps;
      ${[a.advance, b.advance, a.fetch, b.fetch].join("\n      ")}
      ${lines(tile.k - 1, (depth) => `${take(depth + 1)}\n      ${multiply(depth)}`)}
      stage ^= 1;
      ${a.stash}
      ${b.stash}
      workgroupBarrier();
      ${take(0)}
      ${multiply(tile.k - 1)}
      }
      let corner = (tile_row * ${tile.m} + a_first * 4) * ${padded.n / 4} + tile_column * ${tile.n / 4} + b_first;
      ${store}`;

  return defineKernel({
    name: "gemm",
    threads: threadsOf(tiling),
    reads: { a: "vec4f", b: "vec4f" },
    writes: { c: "vec4f" },
    params: ["steps"],
    wgsl: { declarations: `${a.declare}\n${b.declare}`, main },
  });
}

// Convolution on the ordinary cores, by the FP32 GEMM's loop. FP16 operands are widened on their way in.
import { unroll } from "@burnwatch/kernels/device/unroll.ts";
import { cellKinds, coresLoop, type Staging, type Tiling, threadsOf } from "@burnwatch/kernels/tiles/cores.ts";
import { type Body, gatherCode } from "./frame.ts";
import type { Gather, Product } from "./products.ts";

function staging(name: "a" | "b", gather: Gather, tiling: Tiling): Staging {
  const { tile } = tiling;
  const { code, side, loads, spacing, inner, outer } = gatherCode(name, gather, tile, threadsOf(tiling));
  const tiles = `${name}_tiles`;
  if (!gather.alongK) {
    const [width, stage] = [side / 4, (tile.k * side) / 4];
    return {
      ...code,
      declare: `var<workgroup> ${tiles}: array<vec4f, ${2 * stage}>;`,
      stash: unroll(
        loads,
        (load) => `${tiles}[stage * ${stage} + lane + ${load * spacing * width}] = vec4f(${name}_next${load});`,
      ),
      vector: (depth, first, offset) => `${tiles}[stage * ${stage} + ${first} + ${depth * width + offset}]`,
    };
  }
  // Quads along K are turned as they are stored. The padding puts the two halves of a stage in different banks.
  const pitch = side + 4;
  const stage = tile.k * pitch;
  const place = (load: number, depth: number) =>
    `stage * ${stage} + ${inner} * ${4 * pitch} + ${outer} + ${depth * pitch + load * spacing}`;
  return {
    ...code,
    declare: `var<workgroup> ${tiles}: array<f32, ${2 * stage}>;
fn ${name}_vector(index: u32) -> vec4f {
  return vec4(${tiles}[4 * index], ${tiles}[4 * index + 1], ${tiles}[4 * index + 2], ${tiles}[4 * index + 3]);
}`,
    stash: unroll(loads, (load) =>
      unroll(4, (depth) => `${tiles}[${place(load, depth)}] = f32(${name}_next${load}[${depth}]);`),
    ),
    vector: (depth, first, offset) =>
      `${name}_vector(stage * ${stage / 4} + ${first} + ${(depth * pitch) / 4 + offset})`,
  };
}

export function coresBody(product: Product, tiling: Tiling): Body {
  const { tile, rows, columns } = tiling;
  const stagings = { a: staging("a", product.a, tiling), b: staging("b", product.b, tiling) };
  const { main, declarations, rowOf, columnOf } = coresLoop(cellKinds.fp32, tiling, stagings, "steps");
  const emitRow = (row: number) => /* wgsl */ `let row${row} = result_row(top + ${rowOf(row)});
      ${unroll(columns / 4, (quad) => {
        const accumulators = [0, 1, 2, 3].map((column) => `sum${row}_${4 * quad + column}`);
        return `emit(row${row}, left + ${columnOf(4 * quad) / 4}, vec4(${accumulators.join(", ")}) * one);`;
      })}`;
  // Multiplying by a hidden 1 gives the stores registers of their own. Else they tie the accumulators to ones that clash.
  const store = /* wgsl */ `
      let top = tile_row * ${tile.m} + a_first * 4;
      let left = tile_column * ${tile.n / 4} + b_first;
      let one = f32(min(p.splits, 1));
      ${unroll(rows, emitRow)}`;
  return { tile, threads: threadsOf(tiling), wgsl: { declarations, main: main + store } };
}

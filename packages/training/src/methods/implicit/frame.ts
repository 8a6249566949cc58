// What a convolution's kernel has around the GEMM's own loop: its tile, its gathers and its stores.
import { defineKernel, type Kernel } from "@burnwatch/kernels/device/kernel.ts";
import { unroll } from "@burnwatch/kernels/device/unroll.ts";
import type { Shape } from "@burnwatch/kernels/tiles/shape.ts";
import { type Gather, type Product, productParams } from "./products.ts";

export type ProductKernel = Kernel<"a" | "b", "c" | "partials", (typeof productParams)[number]>;

/** A kernel's variable part. Its `main` runs `steps` stages, and gives each quad of the tile to `emit`. */
export interface Body {
  tile: Shape;
  threads: number;
  wgsl: NonNullable<Kernel["wgsl"]>;
}

const gatherWgsl = (name: "a" | "b", { gemmRow, depth, bounds }: Gather) => /* wgsl */ `
fn ${name}_gemm_row_in_plane(index: u32) -> vec3u { ${gemmRow} }
fn ${name}_gemm_row(index: u32) -> vec3u { return ${name}_gemm_row_in_plane(index) + vec3(g.plane * p.${name}Plane, 0, 0); }
fn ${name}_depth(index: u32) -> vec3u { ${depth} }
fn ${name}_gather(place: vec3u) -> Quad {
  var quad = Quad();
  if (all(place.yz < ${bounds})) { quad = ${name}[place.x]; }
  return quad;
}`;

/**
 * Shares a stage's quads among the threads, so that neighbours read neighbouring ones. A thread's loads have the same
 * place along the contiguous index, `inner`, and lie `spacing` apart along the other, from `outer` on.
 */
export function gatherCode(name: "a" | "b", { alongK }: Gather, tile: Shape, threads: number) {
  const side = name === "a" ? tile.m : tile.n;
  const width = (alongK ? tile.k : side) / 4;
  const [loads, spacing] = [(side * tile.k) / 4 / threads, threads / width];
  const [inner, outer] = [`lane % ${width}`, `lane / ${width}`];
  const origin = name === "a" ? "tile_row" : "tile_column";
  const code = alongK
    ? {
        start: `var ${name}_at = first_step * ${width} + ${inner};
      ${unroll(loads, (load) => `let ${name}_gemm_row${load} = ${name}_gemm_row(${origin} * ${side} + ${outer} + ${load * spacing});`)}`,
        advance: `${name}_at += ${width};`,
        fetch: `let ${name}_deep = ${name}_depth(${name}_at);
      ${unroll(loads, (load) => `let ${name}_next${load} = ${name}_gather(${name}_gemm_row${load} + ${name}_deep);`)}`,
      }
    : {
        start: `var ${name}_at = first_step * ${tile.k} + ${outer};
      let ${name}_own = ${name}_gemm_row(${origin} * ${width} + ${inner});`,
        advance: `${name}_at += ${tile.k};`,
        fetch: unroll(
          loads,
          (load) =>
            `let ${name}_next${load} = ${name}_gather(${name}_own + ${name}_depth(${name}_at + ${load * spacing}));`,
        ),
      };
  return { code, side, loads, spacing, inner, outer };
}

/** Where the sums are split, each split's go to `partials` in FP32, for a second kernel to add up. */
export function productKernel(product: Product, stored: "f32" | "f16", { tile, threads, wgsl }: Body): ProductKernel {
  const declarations = /* wgsl */ `alias Quad = vec4<${stored}>;
const outside = 1u << 30;
struct Geometry { depth: u32, split: u32, plane: u32, phase: vec2u, grid: vec2u, shift: vec2u, first_tap: vec2u, taps: vec2u }
var<private> g: Geometry;
${gatherWgsl("a", product.a)}
${gatherWgsl("b", product.b)}
fn result_row(index: u32) -> u32 { ${product.row} }
fn emit(row: u32, quad: u32, value: vec4f) {
  if (row == outside || quad >= ${product.rowQuads}) { return; }
  let place = g.plane * p.cPlane + row + quad;
  if (p.splits == 1) { c[place] = Quad(value); } else { partials[g.split * p.resultQuads + place] = value; }
}
${wgsl.declarations}`;
  // The count of steps is worked out from uniform values alone, as barriers demand.
  const main = /* wgsl */ `let tile_column = block % p.tilesAcross;
      let tile_row = block / p.tilesAcross % p.tilesDown;
      let layer = block / p.tilesAcross / p.tilesDown;
      let phase = layer / p.splits % p.phases;
      var own: Geometry;
      ${product.setUp}
      own.split = layer % p.splits;
      own.plane = layer / p.splits / p.phases;
      g = own;
      let first_step = own.split * p.splitSteps;
      let steps = clamp((own.depth + ${tile.k - 1}) / ${tile.k}, first_step, first_step + p.splitSteps) - first_step;
      ${wgsl.main}`;
  return defineKernel({
    name: `convolve_${product.name}_${tile.m}x${tile.n}`,
    threads,
    reads: { a: "Quad", b: "Quad" },
    writes: { c: "Quad", partials: "vec4f" },
    params: productParams,
    cuda: { module: "implicit", sharedBytes: 2 * tile.k * (tile.m + tile.n + 8) * 4 },
    wgsl: { ...wgsl, enable: wgsl.enable ?? (stored === "f16" ? "enable f16;" : ""), declarations, main },
  });
}

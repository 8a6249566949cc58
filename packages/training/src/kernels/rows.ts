// What the kernels of transformer.cu share.
import { geometry } from "@burnwatch/kernels/generated/geometry.ts";
import { blockThreads } from "./define.ts";

export const inTransformer = { module: "transformer" };

/** For a kernel whose block takes one row after another, and in WGSL may call `block_sums` and `block_most`. */
export function reducing(threads = blockThreads) {
  const reduction = (name: string, combine: (a: string, b: string) => string) => /* wgsl */ `
fn ${name}(lane: u32, value: vec2f) -> vec2f {
  lanes[lane] = value;
  workgroupBarrier();
  if (lane < 16) {
    var part = value;
    for (var other = lane + 16; other < ${threads}; other += 16) { part = ${combine("part", "lanes[other]")}; }
    parts[lane] = part;
  }
  workgroupBarrier();
  var whole = parts[0];
  for (var other = 1; other < 16; other++) { whole = ${combine("whole", "parts[other]")}; }
  return whole;
}`;
  const declarations = /* wgsl */ `const lowest = -1e30;
var<workgroup> lanes: array<vec2f, ${threads}>;
var<workgroup> parts: array<vec2f, 16>;
fn total(quad: vec4f) -> f32 { return dot(quad, vec4f(1)); }
fn highest(quad: vec4f) -> f32 { return max(max(quad.x, quad.y), max(quad.z, quad.w)); }
${reduction("block_sums", (a, b) => `${a} + ${b}`)}
${reduction("block_most", (a, b) => `max(${a}, ${b})`)}`;
  return { ...inTransformer, threads, declarations, sharedBytes: geometry.transformer.REDUCTION_BYTES };
}

export const eachRow = (body: string) => /* wgsl */ `for (var row = block; row < p.rows; row += block_counts.x) {
      ${body}
    }`;

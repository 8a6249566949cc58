// How threads share a matrix so that each keeps to one quad of channels. columns.cuh has the CUDA spelling.
import type { Tensor } from "../graph/operations.ts";
import { blockThreads } from "./define.ts";

export const columnParams = ["rows", "quads", "width", "bands"] as const;

/** Two quads of sums for each thread. */
export const sumsBytes = 32 * blockThreads;

/** The fewest rows that are worth a thread. */
const rowsPerThread = 4;

function share(rows: number, quads: number, widest: number, mostBlocks: number) {
  let width = widest;
  while (quads % width > 0) width--;
  const across = quads / width;
  const useful = Math.ceil(rows / (rowsPerThread * Math.floor(blockThreads / width)));
  const bands = Math.max(1, Math.min(useful, Math.floor(mostBlocks / across)));
  return { blocks: across * bands, params: { rows, quads, width, bands } };
}

/** For a kernel that only maps values. */
export const mapping = ({ rows, columns }: Tensor) => share(rows, columns / 4, 64, 2 ** 13);

/**
 * For a kernel that leaves each block's sums in `partials`, and for the one that then adds those up. The shares follow
 * the shape alone, so that every card adds in the same order.
 */
export function summing({ rows, columns }: Tensor) {
  const first = share(rows, columns / 4, 32, 528);
  const { bands } = first.params;
  const partials: Tensor = { rows: bands, columns: 2 * columns, type: "f32" };
  return { first, partials, second: share(bands, columns / 4, 2, 1) };
}

/** Begins a kernel's `main`. */
export const placeWgsl = /* wgsl */ `
    let across = p.quads / p.width;
    let quad = block % across * p.width + lane % p.width;
    let band = block / across;
    let lane_rows = ${blockThreads} / p.width;
    let first_row = select(p.rows, band * lane_rows + lane / p.width, lane / p.width < lane_rows);`;

export const eachRow = (body: string) => /* wgsl */ `
    for (var row = first_row; row < p.rows; row += p.bands * lane_rows) {
      let index = row * p.quads + quad;
      ${body}
    }`;

/** Declares `sum_over_block`, whose result is the total in the lanes under `p.width`. */
export const sumsWgsl = /* wgsl */ `
var<workgroup> all_sums: array<mat2x4f, ${blockThreads}>;

fn sum_over_block(lane: u32, own: mat2x4f) -> mat2x4f {
  let lane_rows = ${blockThreads} / p.width;
  var sums = own;
  all_sums[lane] = sums;
  for (var half = 1u << firstLeadingBit(lane_rows - 1); half > 0; half >>= 1) {
    workgroupBarrier();
    if (lane / p.width < half && lane / p.width + half < lane_rows) {
      sums += all_sums[lane + half * p.width];
      all_sums[lane] = sums;
    }
  }
  return sums;
}`;

/** Sums what `body` adds to `sums` over this block's rows, and goes on in the threads that hold the `totals`. */
export const summedRows = (body: string) => /* wgsl */ `
    var sums = mat2x4f();
    ${eachRow(body)}
    let totals = sum_over_block(lane, sums);
    if (lane >= p.width) { return; }`;

export const toPartials = (body: string) => `${summedRows(body)}\n    partials[band * p.quads + quad] = totals;`;

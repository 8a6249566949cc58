// The transforms of winograd.ts. A thread takes one channel of one tile.
import { defineKernel } from "@burnwatch/kernels/device/kernel.ts";
import { unroll } from "@burnwatch/kernels/device/unroll.ts";
import { blockThreads, eachQuad } from "../kernels/define.ts";

/** The side of a filter, of a tile of outputs, and of the inputs that those need. */
export type Side = 3 | 4 | 6;

/** Each takes a line of that side to six points: 0, 1, -1, 2, -2 and infinity. */
// biome-ignore format: a matrix row to each pair of brackets
const matrices: Record<Side, number[][]> = {
  3: [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]].map((row) => row.map((weight) => weight / 24)),
  4: [[1, 0, 0, 0], [1, 1, 1, 1], [1, -1, 1, -1], [1, 2, 4, 8], [1, -2, 4, -8], [0, 0, 0, 1]],
  6: [[4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0], [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1]],
};

const square = (rows: number, columns: number, line: (row: number, column: number) => string) =>
  unroll(rows, (row) => unroll(columns, (column) => line(row, column)));

/** Declares `to<row>_<column>` as M from M', where M has `rows` and `columns`. */
function transform(rows: number, columns: number, weight: (row: number, column: number) => number | undefined): string {
  const sum = (row: number, value: (term: number) => string) =>
    Array.from({ length: columns }, (_, term) => (weight(row, term) ? [`${weight(row, term)} * ${value(term)}`] : []))
      .flat()
      .join(" + ");
  return `${square(rows, columns, (row, column) => `let half${row}_${column} = ${sum(row, (term) => `from${term}_${column}`)};`)}
      ${square(rows, rows, (row, column) => `let to${row}_${column} = ${sum(column, (term) => `half${row}_${term}`)};`)}`;
}

/** Runs `line` for each place of a tile that lies within the image, with its `element`. */
const eachPlace = (side: Side, line: (row: number, column: number) => string) => /* wgsl */ `
      let tile = index / p.channels;
      let image_row = tile / p.tilesAcross;
      let corner = vec2(image_row % p.tilesDown, tile % p.tilesAcross) * 4 - p.padding;
      ${square(
        side,
        side,
        (row, column) => /* wgsl */ `{
        let at = corner + select(vec2u(${row}, ${column}), vec2u(${side - 1 - row}, ${side - 1 - column}), p.flipped != 0);
        let element = ((image_row / p.tilesDown * p.height + at.x) * p.width + at.y) * p.channels + index % p.channels;
        if (all(at < vec2(p.height, p.width))) { ${line(row, column)} }
      }`,
      )}`;

const zeros = (side: number) => square(side, side, (row, column) => `var from${row}_${column} = 0f;`);

const transformKernel = (name: string, body: string) =>
  defineKernel({
    name,
    threads: blockThreads,
    reads: { source: "f32" },
    writes: { sink: "f32" },
    params: ["count", "channels", "height", "width", "tilesDown", "tilesAcross", "padding", "flipped", "pieces"],
    cuda: { module: "winograd" },
    wgsl: { main: eachQuad(body) },
  });

const spread = (side: Side) =>
  transformKernel(
    `spread_${side}`,
    `${zeros(side)}
      ${eachPlace(side, (row, column) => `from${row}_${column} = source[element];`)}
      ${transform(6, side, (point, place) => matrices[side][point]?.[place])}
      ${square(6, 6, (row, column) => `sink[${6 * row + column} * p.count + index] = to${row}_${column};`)}`,
  );

const gather = (side: Side) =>
  transformKernel(
    `gather_${side}`,
    `${zeros(6)}
      for (var piece = 0u; piece < p.pieces; piece++) {
      ${square(6, 6, (row, column) => `from${row}_${column} += source[(${6 * row + column} * p.pieces + piece) * p.count + index];`)}
      }
      ${transform(side, 6, (place, point) => matrices[side][point]?.[place])}
      ${eachPlace(side, (row, column) => `sink[element] = to${row}_${column};`)}`,
  );

/** From an image's tiles to 36 planes of [tile][channel]. */
export const spreading = { 3: spread(3), 4: spread(4), 6: spread(6) };

/** The way back, which first adds up each plane's `pieces`. */
export const gathering = { 3: gather(3), 4: gather(4) };

import type { Shape } from "./shape.ts";

/** Rows of tiles in a band. */
const bandRows = 12;

/**
 * WGSL that sets `tile_row` and `tile_column` from `block`. Blocks go down each column of a band before the next, so
 * those that run together share rows of A and columns of B in the L2 cache.
 */
export function tileOrderWgsl(padded: Shape, tile: Shape): string {
  const tilesInBand = bandRows * (padded.n / tile.n);
  return /* wgsl */ `
      let band_top = block / ${tilesInBand} * ${bandRows};
      let band_height = min(${bandRows}, ${padded.m / tile.m} - band_top);
      let tile_row = band_top + block % ${tilesInBand} % band_height;
      let tile_column = block % ${tilesInBand} / band_height;`;
}

// Each pass of a convolution as a matrix product whose operands are gathered as they are read, and never built.
// products.cuh has the CUDA spelling.
import type { Shape } from "@burnwatch/kernels/tiles/shape.ts";
import type { Convolution } from "../../engines/card.ts";
import { patchOf, pixelsOf } from "../../graph/operations.ts";

export const productParams = [
  ...["batch", "height", "width", "quads", "outHeight", "outWidth", "outQuads"],
  ...["kernelHeight", "kernelWidth", "stride", "padTop", "padLeft"],
  ...["tilesDown", "tilesAcross", "splits", "splitSteps", "phases"],
  ...["aPlane", "bPlane", "cPlane", "resultQuads"],
] as const;

/**
 * WGSL for one operand. `gemmRow` and `depth` each turn their index, which counts quads along the contiguous one, into a
 * vec3u: an offset in quads, a row and a column. The two are added, and a place outside `bounds` reads as 0.
 */
export interface Gather {
  /** Whether the depth is the contiguous index. */
  alongK: boolean;
  gemmRow: string;
  depth: string;
  bounds: string;
}

export interface Product {
  name: string;
  a: Gather;
  b: Gather;
  /** Sets `own.depth`, the length of the sums, and whatever else the gathers then find in `g`. It may use `phase`. */
  setUp: string;
  /** The offset in quads of the result's row `index`, or `outside`. */
  row: string;
  /** The quads in a row of the result. */
  rowQuads: string;
}

const within = (count: string, place: string) => `return select(vec3(0, outside, 0), ${place}, index < ${count});`;
const offsetWithin = (count: string, offset: string) => within(count, `vec3(${offset}, 0, 0)`);

const patchQuads = "p.kernelHeight * p.kernelWidth * p.quads";
const outPixels = "p.batch * p.outHeight * p.outWidth";

/** The corner of an output pixel's window in x. Places in the padding wrap round to large numbers. */
const corner = /* wgsl */ `
  let image_row = index / p.outWidth;
  let top = image_row % p.outHeight * p.stride - p.padTop;
  let left = index % p.outWidth * p.stride - p.padLeft;
  ${within(outPixels, "vec3(((image_row / p.outHeight * p.height + top) * p.width + left) * p.quads, top, left)")}`;

/** A quad of a window, from its corner. */
const inWindow = /* wgsl */ `
  let tap = index / p.quads;
  let down = tap / p.kernelWidth;
  ${within(patchQuads, "vec3(index + down * (p.width - p.kernelWidth) * p.quads, down, tap % p.kernelWidth)")}`;

const inX = "vec2(p.height, p.width)";
const anywhere = "vec2u(1, 1)";

/** Pixels by filters, summed over the window. */
const forward: Product = {
  name: "y",
  a: { alongK: true, gemmRow: corner, depth: inWindow, bounds: inX },
  b: {
    alongK: true,
    gemmRow: offsetWithin("4 * p.outQuads", `index * ${patchQuads}`),
    depth: offsetWithin(patchQuads, "index"),
    bounds: anywhere,
  },
  setUp: `own.depth = 4 * ${patchQuads};`,
  row: `return select(outside, index * p.outQuads, index < ${outPixels});`,
  rowQuads: "p.outQuads",
};

/** Filters by the window, summed over pixels. */
const weightGradient: Product = {
  name: "w",
  a: {
    alongK: false,
    gemmRow: offsetWithin("p.outQuads", "index"),
    depth: offsetWithin(outPixels, "index * p.outQuads"),
    bounds: anywhere,
  },
  b: { alongK: false, gemmRow: inWindow, depth: corner, bounds: inX },
  setUp: `own.depth = ${outPixels};`,
  row: `return select(outside, index * ${patchQuads}, index < 4 * p.outQuads);`,
  rowQuads: patchQuads,
};

const gridPixel = /* wgsl */ `
  let image = index / g.grid.x / g.grid.y;
  let cell = vec2(index % g.grid.x, index / g.grid.x % g.grid.y);`;

/**
 * Input pixels by channels, summed over taps and filters. With a stride, each pixel meets only some of the taps, so the
 * pixels are taken in phases that meet the same ones.
 */
const inputGradient = (name: string, stride: string): Product => ({
  name,
  a: {
    alongK: true,
    gemmRow: /* wgsl */ `${gridPixel}
  let at = cell + g.shift;
  return select(vec3(0, outside, 0), vec3(((image * p.outHeight + at.y) * p.outWidth + at.x) * p.outQuads, at.yx), image < p.batch);`,
    depth: /* wgsl */ `
  let tap = index / p.outQuads;
  let back = vec2u() - vec2(tap / g.taps.x, tap % g.taps.x);
  ${within("g.depth / 4", "vec3((back.x * p.outWidth + back.y) * p.outQuads + index % p.outQuads, back)")}`,
    bounds: "vec2(p.outHeight, p.outWidth)",
  },
  b: {
    alongK: false,
    gemmRow: offsetWithin("p.quads", "index"),
    depth: /* wgsl */ `
  let tap = index / (4 * p.outQuads);
  let at = g.first_tap + vec2(tap % g.taps.x, tap / g.taps.x) * ${stride};
  ${offsetWithin("g.depth", "((index % (4 * p.outQuads) * p.kernelHeight + at.y) * p.kernelWidth + at.x) * p.quads")}`,
    bounds: anywhere,
  },
  setUp: /* wgsl */ `own.phase = vec2(phase, phase / ${stride}) % ${stride};
      own.grid = (vec2(p.width, p.height) + ${stride} - 1) / ${stride};
      own.shift = (own.phase + vec2(p.padLeft, p.padTop)) / ${stride};
      own.first_tap = (own.phase + vec2(p.padLeft, p.padTop)) % ${stride};
      own.taps = (vec2(p.kernelWidth, p.kernelHeight) + ${stride} - 1 - own.first_tap) / ${stride};
      own.depth = own.taps.x * own.taps.y * 4 * p.outQuads;`,
  row: /* wgsl */ `${gridPixel}
  let at = cell * ${stride} + g.phase;
  let inside = image < p.batch && all(at < vec2(p.width, p.height));
  return select(outside, ((image * p.height + at.y) * p.width + at.x) * p.quads, inside);`,
  rowQuads: "p.quads",
});

/** With a stride that is known to be 1, the compiler drops all that phases need. */
export const products = {
  y: forward,
  w: weightGradient,
  x: inputGradient("x", "1u"),
  stridedX: inputGradient("strided_x", "p.stride"),
};

export const productOf = ({ pass, window }: Convolution) =>
  products[pass === "x" && window.stride > 1 ? "stridedX" : pass];

/** The size of a pass's product. With phases, that of the longest. */
export function shapeOf({ pass, window }: Convolution): Shape & { phases: number } {
  const { batch, input, output, kernel, stride } = window;
  const pixels = pixelsOf(window, output);
  if (pass === "y") return { m: pixels, n: output.channels, k: patchOf(window), phases: 1 };
  if (pass === "w") return { m: output.channels, n: patchOf(window), k: pixels, phases: 1 };
  const strided = (...sides: number[]) => sides.reduce((product, side) => product * Math.ceil(side / stride), 1);
  const [m, k] = [batch * strided(input.height, input.width), strided(...kernel) * output.channels];
  return { m, n: input.channels, k, phases: stride ** 2 };
}

export function windowParams({ window: { batch, input, output, kernel, stride, padding } }: Convolution) {
  return {
    ...{ batch, height: input.height, width: input.width, quads: input.channels / 4 },
    ...{ outHeight: output.height, outWidth: output.width, outQuads: output.channels / 4 },
    ...{ kernelHeight: kernel[0], kernelWidth: kernel[1], stride, padTop: padding[0], padLeft: padding[1] },
  };
}

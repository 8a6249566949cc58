import { maxBlocks } from "@burnwatch/kernels/device/device.ts";
import type { Tiling } from "@burnwatch/kernels/tiles/cores.ts";
import { type Instruction, type MatrixTiling, threadsOf, tileOf } from "@burnwatch/kernels/tiles/matrices.ts";
import { formatShape, type Shape } from "@burnwatch/kernels/tiles/shape.ts";
import type { Convolution, Method } from "../../engines/card.ts";
import { elementsOf, operandsOf, type Pass } from "../../graph/operations.ts";
import { blocksOver, eachQuad, forEachType, quadsOf } from "../../kernels/define.ts";
import { coresBody } from "./cores.ts";
import { type Body, type ProductKernel, productKernel } from "./frame.ts";
import { matrixBody } from "./matrices.ts";
import { type Product, productOf, products, shapeOf, windowParams } from "./products.ts";

/** Those that implicit.cu has too. */
const narrowTilings: Tiling[] = [
  { tile: { m: 128, n: 64, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 64, n: 64, k: 8 }, rows: 8, columns: 4, lanesAcross: 8 },
  { tile: { m: 32, n: 32, k: 8 }, rows: 4, columns: 4, lanesAcross: 8 },
];

const coresTilings: Tiling[] = [
  { tile: { m: 128, n: 128, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 64, n: 128, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  ...narrowTilings,
];

const matrixTilings: MatrixTiling[] = [
  { subgroups: [2, 2], results: [4, 4], steps: 2 },
  { subgroups: [2, 2], results: [4, 2], steps: 2 },
  { subgroups: [2, 2], results: [2, 4], steps: 2 },
  { subgroups: [2, 2], results: [2, 2], steps: 2 },
  { subgroups: [2, 2], results: [1, 1], steps: 2 },
];

/** A product with few tiles has its sums split, to make about this many blocks. */
const blockTargets = [264, 528, 1056];
const fewestStepsInSplit = 8;
/** A tile that would waste more than this of its work, beside the best-fitting one, is not tried. */
const mostWaste = 1.5;

export const addSplits = forEachType("add_splits", {
  reads: { partials: "vec4f" },
  writes: { c: "Quad" },
  params: ["count", "splits"],
  main: eachQuad(/* wgsl */ `var sum = vec4f();
      for (var split = 0u; split < p.splits; split++) { sum += partials[split * p.count + index]; }
      c[index] = Quad(sum);`),
});

export type MakeBody = (product: Product) => Body;

const onCores =
  (tiling: Tiling): MakeBody =>
  (product) =>
    coresBody(product, tiling);

export const cudaBodies = narrowTilings.map(onCores);

/** With small matrices and wide subgroups, a stage may have too few quads to give each thread its share. */
function sharesEvenly(instruction: Instruction, tiling: MatrixTiling): boolean {
  const { m, k, n } = tileOf(instruction, tiling);
  return [m, n].every((side) => ((side * k) / 4) % threadsOf(instruction, tiling) === 0);
}

export const bodiesOn = (instruction: Instruction | undefined): MakeBody[] =>
  instruction
    ? matrixTilings
        .filter((tiling) => sharesEvenly(instruction, tiling))
        .map((tiling) => (product) => matrixBody(product, instruction, tiling))
    : coresTilings.map(onCores);

interface Variant {
  tile: Shape;
  kernel: ProductKernel;
}

/** Which operands a pass's product takes as `a` and `b`, and makes as `c`. */
export const roles = {
  y: { a: "x", b: "w", c: "y" },
  x: { a: "y", b: "w", c: "x" },
  w: { a: "y", b: "x", c: "w" },
} as const;

function tilesOf(convolution: Convolution, tile: Shape) {
  const { m, n, phases } = shapeOf(convolution);
  const [tilesDown, tilesAcross] = [Math.ceil(m / tile.m), Math.ceil(n / tile.n)];
  return { tilesDown, tilesAcross, phases, all: tilesDown * tilesAcross * phases * (convolution.planes ?? 1) };
}

function method(convolution: Convolution, { tile, kernel }: Variant, splits: number): Method & { blocks: number } {
  const { all, ...tiles } = tilesOf(convolution, tile);
  const { result } = convolution.writes;
  const { a, b, c } = roles[convolution.pass];
  const planeOf = (name: Pass) => quadsOf(operandsOf(convolution)[name]) / (convolution.planes ?? 1);
  const [blocks, resultQuads] = [all * splits, quadsOf(result)];
  const params = {
    ...windowParams(convolution),
    ...tiles,
    ...{ splits, splitSteps: Math.ceil(shapeOf(convolution).k / tile.k / splits) },
    ...{ aPlane: planeOf(a), bPlane: planeOf(b), cPlane: planeOf(c), resultQuads },
  };
  return {
    name: `${formatShape(tile)}/${splits}`,
    blocks,
    async prepare({ compile }) {
      const [multiply, add] = [await compile(kernel), await compile(addSplits(result))];
      return {
        usesScratch: splits > 1,
        on({ scratch: partials, ...operands }) {
          const args = { a: operands[a], b: operands[b], c: operands[c], partials, ...params };
          return () => {
            multiply(blocks, args);
            if (splits > 1) add(blocksOver(resultQuads), { partials, c: args.c, count: resultQuads, splits });
          };
        },
      };
    },
  };
}

function splitsFor(convolution: Convolution, tile: Shape, scratchBytes: number): number[] {
  const { k } = shapeOf(convolution);
  const tiles = tilesOf(convolution, tile).all;
  const most = Math.min(k / tile.k / fewestStepsInSplit, scratchBytes / 4 / elementsOf(convolution.writes.result));
  return [...new Set(blockTargets.map((target) => Math.max(1, Math.floor(Math.min(most, target / tiles)))))];
}

/** Gives the methods for a convolution. The kernels take its size as params, so that a few serve a whole model. */
export function implicitMethods(bodies: MakeBody[], stored: "f32" | "f16") {
  const variantsOf = (product: Product) =>
    bodies.map((makeBody): Variant => {
      const body = makeBody(product);
      return { tile: body.tile, kernel: productKernel(product, stored, body) };
    });
  const everyVariant = new Map(Object.values(products).map((product) => [product, variantsOf(product)]));

  return (convolution: Convolution, scratchBytes: number): Method[] => {
    const variants = everyVariant.get(productOf(convolution)) ?? [];
    const work = ({ tile }: Variant) => tilesOf(convolution, tile).all * tile.m * tile.n;
    const least = Math.min(...variants.map(work));
    const all = variants.flatMap((variant) =>
      splitsFor(convolution, variant.tile, scratchBytes).map((splits) => ({
        variant,
        ...method(convolution, variant, splits),
      })),
    );
    const launchable = all.filter(({ blocks }) => blocks <= maxBlocks);
    const thrifty = launchable.filter(({ variant }) => work(variant) <= mostWaste * least);
    return thrifty.length > 0 ? thrifty : launchable;
  };
}

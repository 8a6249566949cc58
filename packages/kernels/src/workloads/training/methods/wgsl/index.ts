import { maxGroups } from "../../../../device/device.ts";
import type { Tiling } from "../../../gemm/multipliers/wgsl/cores.ts";
import type { Instruction, MatrixTiling } from "../../../gemm/multipliers/wgsl/matrices.ts";
import { formatShape, type Shape } from "../../../gemm/problem.ts";
import type { Convolution, Method } from "../../engines/card.ts";
import { elementsOf, type Pass } from "../../graph/operations.ts";
import { eachQuad, forEitherType, groupsOver } from "../../kernels/define.ts";
import { coresBody } from "./cores.ts";
import { type Body, type ProductKernel, productKernel } from "./frame.ts";
import { matrixBody } from "./matrices.ts";
import { type Product, products, shapeOf, windowParams } from "./products.ts";

export const coresTilings: Tiling[] = [
  { tile: { m: 128, n: 128, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 128, n: 64, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 64, n: 128, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 64, n: 64, k: 8 }, rows: 8, columns: 4, lanesAcross: 8 },
  { tile: { m: 32, n: 32, k: 8 }, rows: 4, columns: 4, lanesAcross: 8 },
];

export const matrixTilings: MatrixTiling[] = [
  { subgroups: [2, 2], results: [4, 4], steps: 2 },
  { subgroups: [2, 2], results: [4, 2], steps: 2 },
  { subgroups: [2, 2], results: [2, 4], steps: 2 },
  { subgroups: [2, 2], results: [2, 2], steps: 2 },
  { subgroups: [2, 2], results: [1, 1], steps: 2 },
];

/** A product with few tiles has its sums split, to make about this many groups. */
const groupTargets = [264, 528, 1056];
const fewestStepsInSplit = 8;
/** A tile that would waste more than this of its work, beside the best-fitting one, is not tried. */
const mostWaste = 1.5;

const addSplits = forEitherType("add_splits", {
  reads: { partials: "vec4f" },
  writes: { c: "Quad" },
  params: ["count", "splits"],
  main: eachQuad(/* wgsl */ `var sum = vec4f();
      for (var split = 0u; split < p.splits; split++) { sum += partials[split * p.count + index]; }
      c[index] = Quad(sum);`),
});

export type MakeBody = (product: Product) => Body;

export const bodiesOn = (instruction: Instruction | undefined): MakeBody[] =>
  instruction
    ? matrixTilings.map((tiling) => (product) => matrixBody(product, instruction, tiling))
    : coresTilings.map((tiling) => (product) => coresBody(product, tiling));

interface Variant {
  tile: Shape;
  kernel: ProductKernel;
}

function method(convolution: Convolution, { tile, kernel }: Variant, splits: number): Method & { groups: number } {
  const { m, n, k, phases } = shapeOf(convolution);
  const { result } = convolution.writes;
  const [tilesDown, tilesAcross] = [Math.ceil(m / tile.m), Math.ceil(n / tile.n)];
  const groups = tilesDown * tilesAcross * phases * splits;
  const resultQuads = elementsOf(result) / 4;
  const splitSteps = Math.ceil(k / tile.k / splits);
  const params = { ...windowParams(convolution), tilesDown, tilesAcross, splits, splitSteps, resultQuads };
  return {
    name: `${formatShape(tile)}/${splits}`,
    groups,
    async prepare({ compile }) {
      const [multiply, add] = [await compile(kernel), await compile(addSplits(result))];
      return {
        usesScratch: splits > 1,
        on({ x, w, y, scratch: partials }) {
          const buffers = { y: { a: x, b: w, c: y }, x: { a: y, b: w, c: x }, w: { a: y, b: x, c: w } }[
            convolution.pass
          ];
          const args = { ...buffers, partials, ...params };
          return () => {
            multiply(groups, args);
            if (splits > 1) add(groupsOver(resultQuads), { partials, c: buffers.c, count: resultQuads, splits });
          };
        },
      };
    },
  };
}

function splitsFor(convolution: Convolution, tile: Shape, scratchBytes: number): number[] {
  const { m, n, k, phases } = shapeOf(convolution);
  const tiles = Math.ceil(m / tile.m) * Math.ceil(n / tile.n) * phases;
  const most = Math.min(k / tile.k / fewestStepsInSplit, scratchBytes / 4 / elementsOf(convolution.writes.result));
  return [...new Set(groupTargets.map((target) => Math.max(1, Math.floor(Math.min(most, target / tiles)))))];
}

/** Gives the methods for a convolution. The kernels take its size as params, so that a few serve a whole model. */
export function wgslMethods(bodies: MakeBody[], stored: "f32" | "f16") {
  const variantsOf = (pass: Pass) =>
    bodies.map((makeBody): Variant => {
      const body = makeBody(products[pass]);
      return { tile: body.tile, kernel: productKernel(products[pass], stored, body) };
    });
  const variants = { x: variantsOf("x"), w: variantsOf("w"), y: variantsOf("y") };

  return (convolution: Convolution, scratchBytes: number): Method[] => {
    const { m, n } = shapeOf(convolution);
    const work = ({ tile }: Variant) => Math.ceil(m / tile.m) * tile.m * Math.ceil(n / tile.n) * tile.n;
    const least = Math.min(...variants[convolution.pass].map(work));
    const all = variants[convolution.pass].flatMap((variant) =>
      splitsFor(convolution, variant.tile, scratchBytes).map((splits) => ({
        variant,
        ...method(convolution, variant, splits),
      })),
    );
    const launchable = all.filter(({ groups }) => groups <= maxGroups);
    const thrifty = launchable.filter(({ variant }) => work(variant) <= mostWaste * least);
    return thrifty.length > 0 ? thrifty : launchable;
  };
}

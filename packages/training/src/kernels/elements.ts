// The operations that need no window and no sum over the batch.
import { floatBits } from "@burnwatch/kernels/device/kernel.ts";
import { listed } from "../graph/operations.ts";
import { blocksOver, eachQuad, forEachType, type Lowerings, launching, quadsOf, trainingKernel } from "./define.ts";

const copyColumns = forEachType("copy_columns", {
  reads: { x: "Quad" },
  writes: { y: "Quad" },
  params: ["count", "quads", "xQuads", "xFirst", "yQuads", "yFirst"],
  main: eachQuad(/* wgsl */ `let row = index / p.quads;
      y[row * p.yQuads + p.yFirst + index % p.quads] = x[row * p.xQuads + p.xFirst + index % p.quads];`),
});

const addTensors = forEachType("add_tensors", {
  reads: { a: "Quad", b: "Quad", c: "Quad", d: "Quad" },
  writes: { y: "Quad" },
  params: ["count", "terms"],
  main: eachQuad(/* wgsl */ `var sum = vec4f(a[index]) + vec4f(b[index]);
      if (p.terms > 2) { sum += vec4f(c[index]); }
      if (p.terms > 3) { sum += vec4f(d[index]); }
      y[index] = Quad(sum);`),
});

const dropOut = forEachType("drop_out", {
  reads: { x: "Quad", noise: "vec4f" },
  writes: { y: "Quad" },
  params: ["count"],
  main: eachQuad("y[index] = select(Quad(), 2 * x[index], noise[index] > vec4f());"),
});

const crossEntropy = forEachType("cross_entropy", {
  reads: { x: "Quad", draws: "f32" },
  writes: { losses: "f32", dx: "Quad" },
  params: ["count", "quads", "scale"],
  main: eachQuad(/* wgsl */ `let image = index / p.quads;
      let first = image * p.quads;
      var highs = vec4f(-3e38);
      for (var other = first; other < first + p.quads; other++) { highs = max(highs, vec4f(x[other])); }
      let highest = max(max(highs.x, highs.y), max(highs.z, highs.w));
      var sums = vec4f();
      for (var other = first; other < first + p.quads; other++) { sums += exp(vec4f(x[other]) - highest); }
      let logs = vec4f(x[index]) - highest - log(dot(sums, vec4f(1)));
      let label = min(4 * p.quads - 1, u32((draws[image] + 1) / 2 * f32(4 * p.quads)));
      if (label / 4 == index - first) { losses[image] = -logs[label % 4]; }
      let wanted = vec4f(4 * (index - first) + vec4u(0, 1, 2, 3) == vec4(label));
      dx[index] = Quad((exp(logs) - wanted) * bitcast<f32>(p.scale));`),
});

const descent = (after: string) =>
  ({
    reads: { gradient: "Quad" },
    params: ["count", "rate", "momentum", "unscale"],
    main: eachQuad(/* wgsl */ `
      let speed = velocity[index] * bitcast<f32>(p.momentum) + vec4f(gradient[index]) * bitcast<f32>(p.unscale);
      let moved = weights[index] - speed * bitcast<f32>(p.rate);
      velocity[index] = speed;
      weights[index] = moved;
      ${after}`),
  }) as const;

const state = { weights: "vec4f", velocity: "vec4f" };
const updateSingle = trainingKernel("update_f32", { ...descent(""), writes: state });
const updateMixed = forEachType("update", {
  ...descent("copy[index] = Quad(moved);"),
  writes: { ...state, copy: "Quad" },
});

export const elementOperations: Lowerings<"copyColumns" | "add" | "dropout" | "crossEntropy" | "update"> = {
  copyColumns({ reads: { x }, writes: { y }, from, to, columns }) {
    const count = (x.rows * columns) / 4;
    const places = { xQuads: x.columns / 4, xFirst: from / 4, yQuads: y.columns / 4, yFirst: to / 4 };
    return [launching(copyColumns(x), blocksOver(count), { x, y }, { count, quads: columns / 4, ...places })];
  },

  add({ reads, writes: { y } }) {
    const { a, b, c = a, d = a } = reads;
    const count = quadsOf(y);
    return [launching(addTensors(y), blocksOver(count), { a, b, c, d, y }, { count, terms: listed(reads).length })];
  },

  dropout({ reads, writes: { y } }) {
    const count = quadsOf(y);
    return [launching(dropOut(y), blocksOver(count), { ...reads, y }, { count })];
  },

  crossEntropy({ reads: { x, draws }, writes, lossScale }) {
    const params = { count: quadsOf(x), quads: x.columns / 4, scale: floatBits(lossScale / x.rows) };
    return [launching(crossEntropy(x), blocksOver(params.count), { x, draws, ...writes }, params)];
  },

  update({ reads: { gradient }, writes: { weights, velocity, copy }, rate, momentum, lossScale }) {
    const count = quadsOf(weights);
    const params = { count, rate: floatBits(rate), momentum: floatBits(momentum), unscale: floatBits(1 / lossScale) };
    const tensors = { gradient, weights, velocity };
    return [
      copy
        ? launching(updateMixed(copy), blocksOver(count), { ...tensors, copy }, params)
        : launching(updateSingle, blocksOver(count), tensors, params),
    ];
  },
};

// Gradient clipping and AdamW.
import { floatBits } from "@burnwatch/kernels/device/kernel.ts";
import {
  blocksOver,
  blockThreads,
  eachQuad,
  forEachType,
  type Lowerings,
  launching,
  quadsOf,
  trainingKernel,
} from "./define.ts";
import { inTransformer, reducing } from "./rows.ts";

const sumSquares = forEachType("sum_squares", {
  ...reducing(),
  reads: { gradient: "Quad" },
  writes: { squares: "f32" },
  params: ["count", "span", "first"],
  main: /* wgsl */ `var sums = vec4f();
    for (var index = block * p.span + lane; index < min(p.count, (block + 1) * p.span); index += ${blockThreads}) {
      sums += vec4f(gradient[index]) * vec4f(gradient[index]);
    }
    let sum = block_sums(lane, vec2(total(sums))).x;
    if (lane == 0) { squares[p.first + block] = sum; }`,
});

const clip = trainingKernel("clip", {
  ...reducing(),
  reads: { squares: "vec4f" },
  writes: { steps: "f32", factors: "vec4f" },
  params: ["count", "unscale", "most", "beta1", "beta2"],
  main: /* wgsl */ `var sums = vec4f();
    ${eachQuad("sums += squares[index];")}
    let norm = sqrt(block_sums(lane, vec2(total(sums))).x) * bitcast<f32>(p.unscale);
    if (lane > 0) { return; }
    steps[0] += 1;
    let corrections = 1 / (1 - pow(bitcast<vec2f>(vec2(p.beta1, p.beta2)), vec2(steps[0])));
    factors[0] = vec4(bitcast<f32>(p.unscale) * min(1, bitcast<f32>(p.most) / (norm + 1e-6)), corrections, norm);`,
});

const adamStep = (after: string) =>
  ({
    ...inTransformer,
    reads: { gradient: "Quad", factors: "vec4f" },
    params: ["count", "rate", "beta1", "beta2", "epsilon", "decay"],
    main: eachQuad(/* wgsl */ `let rate = bitcast<f32>(p.rate);
      let clipped = vec4f(gradient[index]) * factors[0].x;
      let first = mix(clipped, mean[index], bitcast<f32>(p.beta1));
      let second = mix(clipped * clipped, square[index], bitcast<f32>(p.beta2));
      let change = first * factors[0].y / (sqrt(second * factors[0].z) + bitcast<f32>(p.epsilon));
      let moved = weights[index] * (1 - rate * bitcast<f32>(p.decay)) - rate * change;
      mean[index] = first;
      square[index] = second;
      weights[index] = moved;
      ${after}`),
  }) as const;

const state = { weights: "vec4f", mean: "vec4f", square: "vec4f" };
const adam = trainingKernel("adam", { ...adamStep(""), writes: state });
const adamAndCopy = forEachType("adam_and_copy", {
  ...adamStep("copy[index] = Quad(moved);"),
  writes: { ...state, copy: "Quad" },
});

const asBits = <Name extends string>(values: Record<Name, number>) =>
  Object.fromEntries(Object.entries<number>(values).map(([name, value]) => [name, floatBits(value)])) as typeof values;

export const adamOperations: Lowerings<"sumSquares" | "clip" | "adamW"> = {
  sumSquares({ reads: { gradient }, writes: { squares }, row }) {
    const count = quadsOf(gradient);
    const params = { count, span: Math.ceil(count / squares.columns), first: row * squares.columns };
    return [launching(sumSquares(gradient), squares.columns, { gradient, squares }, params)];
  },

  clip({ reads, writes, beta1, beta2, mostNorm, lossScale }) {
    const params = {
      count: quadsOf(reads.squares),
      ...asBits({ unscale: 1 / lossScale, most: mostNorm, beta1, beta2 }),
    };
    return [launching(clip, 1, { ...reads, ...writes }, params)];
  },

  adamW({ reads, writes: { copy, ...writes }, rate, beta1, beta2, epsilon, decay }) {
    const count = quadsOf(reads.gradient);
    const [tensors, params] = [
      { ...reads, ...writes },
      { count, ...asBits({ rate, beta1, beta2, epsilon, decay }) },
    ];
    return [
      copy
        ? launching(adamAndCopy(copy), blocksOver(count), { ...tensors, copy }, params)
        : launching(adam, blocksOver(count), tensors, params),
    ];
  },
};

// Batch normalization: each pass sums over the batch, finishes the sums, and then maps every value.
import { floatBits } from "@burnwatch/kernels/device/kernel.ts";
import { runningShare, type Tensor } from "../graph/operations.ts";
import {
  columnParams,
  eachRow,
  mapping,
  placeWgsl,
  summedRows,
  summing,
  sumsBytes,
  sumsWgsl,
  toPartials,
} from "./columns.ts";
import { forEachType, type Lowerings, launching, trainingKernel } from "./define.ts";

export const withSums = { sharedBytes: sumsBytes, declarations: sumsWgsl };

const momentsWgsl = /* wgsl */ `${placeWgsl}
    let mean = moments[quad];
    let inverse_deviation = moments[p.quads + quad];
    let scale = moments[2 * p.quads + quad];
    let shift = moments[3 * p.quads + quad];`;

/** Declares `passed`: what the ReLU lets through of a gradient. */
const passedWgsl = (gradient: string, output = "fma(input, scale, shift)") => /* wgsl */ `
      let input = vec4f(x[index]);
      let standardized = (input - mean) * inverse_deviation;
      let passed = select(${gradient}, vec4f(), (${output} <= vec4f()) & vec4(p.relu != 0));`;

const sumMoments = forEachType("sum_moments", {
  reads: { x: "Quad" },
  writes: { partials: "mat2x4f" },
  params: columnParams,
  ...withSums,
  main: placeWgsl + toPartials("let value = vec4f(x[index]); sums += mat2x4f(value, value * value);"),
});

const finishMoments = trainingKernel("finish_moments", {
  reads: { partials: "mat2x4f", affine: "vec4f" },
  writes: { moments: "vec4f", running: "vec4f" },
  params: [...columnParams, "count", "epsilon", "runningShare"],
  ...withSums,
  main: /* wgsl */ `${placeWgsl}${summedRows("sums += partials[index];")}
    let count = f32(p.count);
    let mean = totals[0] / count;
    let variance = max(totals[1] / count - mean * mean, vec4f());
    let inverse = inverseSqrt(variance + bitcast<f32>(p.epsilon));
    let scale = affine[quad] * inverse;
    moments[quad] = mean;
    moments[p.quads + quad] = inverse;
    moments[2 * p.quads + quad] = scale;
    moments[3 * p.quads + quad] = affine[p.quads + quad] - scale * mean;
    let share = bitcast<f32>(p.runningShare);
    running[quad] = mix(running[quad], variance * count / max(1, count - 1), share);
    running[p.quads + quad] = mix(running[p.quads + quad], mean, share);`,
});

const applyMoments = forEachType("apply_moments", {
  reads: { x: "Quad", moments: "vec4f", plus: "Quad" },
  writes: { y: "Quad" },
  params: [...columnParams, "relu", "hasPlus"],
  main: /* wgsl */ `${momentsWgsl}${eachRow(`var value = fma(vec4f(x[index]), scale, shift);
      if (p.hasPlus != 0) { value += vec4f(plus[index]); }
      y[index] = Quad(select(value, vec4f(), (value < vec4f()) & vec4(p.relu != 0)));`)}`,
});

const addPassed = "sums += mat2x4f(passed * standardized, passed);";

const sumGradients = forEachType("sum_gradients", {
  reads: { x: "Quad", moments: "vec4f", dy: "Quad" },
  writes: { partials: "mat2x4f" },
  params: [...columnParams, "relu"],
  ...withSums,
  main: momentsWgsl + toPartials(passedWgsl("vec4f(dy[index])") + addPassed),
});

const mergeGradients = forEachType("merge_gradients", {
  reads: { x: "Quad", moments: "vec4f", dy: "Quad", dy2: "Quad", y: "Quad" },
  writes: { partials: "mat2x4f", masked: "Quad" },
  params: [...columnParams, "relu", "hasDy2", "hasY"],
  ...withSums,
  // An input that is absent stands for one that is read anyway.
  main: /* wgsl */ `${momentsWgsl}${toPartials(`
      ${passedWgsl(
        "vec4f(dy[index]) + select(vec4f(), vec4f(dy2[index]), p.hasDy2 != 0)",
        "select(fma(input, scale, shift), vec4f(y[index]), p.hasY != 0)",
      )}
      masked[index] = Quad(passed);
      ${addPassed}`)}`,
});

const finishGradients = trainingKernel("finish_gradients", {
  reads: { partials: "mat2x4f" },
  writes: { gradient: "vec4f" },
  params: [...columnParams, "both"],
  ...withSums,
  main: /* wgsl */ `${placeWgsl}${summedRows("sums += partials[index];")}
    gradient[quad] = totals[0];
    if (p.both != 0) { gradient[p.quads + quad] = totals[1]; }`,
});

const applyGradients = forEachType("apply_gradients", {
  reads: { x: "Quad", moments: "vec4f", dy: "Quad", gradient: "vec4f" },
  writes: { dx: "Quad" },
  params: [...columnParams, "relu"],
  main: /* wgsl */ `${momentsWgsl}
    let of_gamma = gradient[quad] / f32(p.rows);
    let of_beta = gradient[p.quads + quad] / f32(p.rows);
    ${eachRow(`${passedWgsl("vec4f(dy[index])")}
      dx[index] = Quad(scale * (passed - of_beta - standardized * of_gamma));`)}`,
});

/** Adds up the blocks' sums into a parameter's gradient. */
export const finishingGradient = ({ partials, second }: ReturnType<typeof summing>, gradient: Tensor) =>
  launching(finishGradients, second.blocks, { partials, gradient }, { ...second.params, both: gradient.rows - 1 });

const flag = (present: unknown) => (present ? 1 : 0);

export const normalization: Lowerings<"normalize" | "renormalize" | "normalizeBack"> = {
  normalize({ reads: { x, affine, plus }, writes: { y, moments, running }, relu, epsilon }) {
    const [{ first, partials, second }, last] = [summing(x), mapping(x)];
    const constants = { count: x.rows, epsilon: floatBits(epsilon), runningShare: floatBits(runningShare) };
    const flags = { relu: flag(relu), hasPlus: flag(plus) };
    return [
      launching(sumMoments(x), first.blocks, { x, partials }, first.params),
      launching(
        finishMoments,
        second.blocks,
        { partials, affine, moments, running },
        { ...second.params, ...constants },
      ),
      launching(applyMoments(x), last.blocks, { x, moments, plus: plus ?? x, y }, { ...last.params, ...flags }),
    ];
  },

  renormalize({ reads: { x, moments }, writes: { y } }) {
    const { blocks, params } = mapping(x);
    return [launching(applyMoments(x), blocks, { x, moments, plus: x, y }, { ...params, relu: 1, hasPlus: 0 })];
  },

  normalizeBack({ reads: { x, moments, dy, dy2, y }, writes: { dx, gradient, masked }, relu }) {
    const [sums, last] = [summing(x), mapping(x)];
    const { first, partials } = sums;
    const tensors = { x, moments, dy, dy2: dy2 ?? dy, y: y ?? x, partials, gradient, dx };
    const params = { ...first.params, relu: flag(relu), hasDy2: flag(dy2), hasY: flag(y) };
    const lastParams = { ...last.params, relu: flag(relu && !masked) };
    return [
      masked
        ? launching(mergeGradients(x), first.blocks, { ...tensors, masked }, params)
        : launching(sumGradients(x), first.blocks, tensors, params),
      finishingGradient(sums, gradient),
      launching(applyGradients(x), last.blocks, { ...tensors, dy: masked ?? dy }, lastParams),
    ];
  },
};

import { columnParams, eachRow, mapping, placeWgsl, summing, toPartials } from "./columns.ts";
import { forEachType, type Lowerings, launching } from "./define.ts";
import { finishingGradient, withSums } from "./normalization.ts";

const addBias = forEachType("add_bias", {
  reads: { x: "Quad", bias: "vec4f" },
  writes: { y: "Quad" },
  params: [...columnParams, "relu"],
  main: /* wgsl */ `${placeWgsl}${eachRow(`let value = vec4f(x[index]) + bias[quad];
      y[index] = Quad(select(value, vec4f(), (value < vec4f()) & vec4(p.relu != 0)));`)}`,
});

const sumBias = forEachType("sum_bias", {
  reads: { y: "Quad", dy: "Quad" },
  writes: { partials: "mat2x4f", dx: "Quad" },
  params: [...columnParams, "relu"],
  ...withSums,
  main: /* wgsl */ `${placeWgsl}${toPartials(`
      let passed = select(dy[index], Quad(), (y[index] <= Quad()) & vec4(p.relu != 0));
      dx[index] = passed;
      sums[0] += vec4f(passed);`)}`,
});

export const biases: Lowerings<"bias" | "biasBack"> = {
  bias({ reads, writes, relu }) {
    const { blocks, params } = mapping(reads.x);
    return [launching(addBias(reads.x), blocks, { ...reads, ...writes }, { ...params, relu: Number(relu) })];
  },

  biasBack({ reads: { y, dy }, writes: { dx, gradient }, relu }) {
    const sums = summing(y);
    const { first, partials } = sums;
    return [
      launching(sumBias(y), first.blocks, { y, dy, partials, dx }, { ...first.params, relu: Number(relu) }),
      finishingGradient(sums, gradient),
    ];
  },
};

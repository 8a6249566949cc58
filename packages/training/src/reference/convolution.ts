import { patchOf, pixelsOf } from "../graph/operations.ts";
import { type Computations, eachTap, type Numbers } from "./numbers.ts";

/** Adds `factor` times a run of `from` to a run of `to`. It does without `at`, whose calls would take most of the time. */
export function addScaled(
  to: Numbers,
  toStart: number,
  from: Numbers,
  fromStart: number,
  length: number,
  factor: number,
) {
  for (let index = 0; index < length; index++) {
    to[toStart + index] = (to[toStart + index] as number) + factor * (from[fromStart + index] as number);
  }
}

export function dot(left: Numbers, leftStart: number, right: Numbers, rightStart: number, length: number): number {
  let sum = 0;
  for (let index = 0; index < length; index++) {
    sum += (left[leftStart + index] as number) * (right[rightStart + index] as number);
  }
  return sum;
}

export const convolution: Computations<"convolve"> = {
  /** Each product of the forward pass joins one element each of x, w and y, and adds to the one that the pass makes. */
  convolve({ a, b, result }, { pass, window }) {
    const [patch, filters, channels] = [patchOf(window), window.output.channels, window.input.channels];
    result.fill(0);
    for (let pixel = 0; pixel < pixelsOf(window, window.output); pixel++) {
      eachTap(window, pixel, (tap, source) => {
        const x = source * channels;
        for (let filter = 0; filter < filters; filter++) {
          const y = pixel * filters + filter;
          const w = filter * patch + tap * channels;
          if (pass === "y") result[y] = (result[y] as number) + dot(a, x, b, w, channels);
          else if (pass === "x") addScaled(result, x, a, w, channels, b[y] as number);
          else addScaled(result, w, a, x, channels, b[y] as number);
        }
      });
    }
  },
};

// Checks each of a model's own convolutions, at its real size and by the chosen method, on samples against float64.
import type { Mismatch } from "@burnwatch/contract";
import { randomWord } from "@burnwatch/kernels/device/mix.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { type Convolution, identityOf } from "../engines/card.ts";
import { elementsOf, type Fill, patchOf, pixelsOf } from "../graph/operations.ts";
import type { Precision } from "../graph/program.ts";
import { filledValues, prepareFills } from "../kernels/fill.ts";
import type { Trainer } from "../trainer.ts";

/** Of the size that a sum of such terms typically has. */
const tolerances: Record<Precision, number> = { fp32: 0.005, tf32: 0.05, fp16: 0.05, bf16: 0.2 };
const samples = 2;

type Values = (element: number) => number;

/** Calls `term` with the elements of the two inputs in each product that makes an element of the result. */
function eachTerm({ pass, window }: Convolution, element: number, term: (a: number, b: number) => void): void {
  const { input, output, kernel, stride, padding } = window;
  const [patch, filters, channels] = [patchOf(window), output.channels, input.channels];
  const area = output.height * output.width;
  /** The element of x that a place in a patch meets at an output pixel. Undefined in the padding. */
  function source(pixel: number, place: number): number | undefined {
    const tap = Math.floor(place / channels);
    const row = Math.floor((pixel % area) / output.width) * stride + Math.floor(tap / kernel[1]) - padding[0];
    const column = (pixel % output.width) * stride + (tap % kernel[1]) - padding[1];
    if (row < 0 || row >= input.height || column < 0 || column >= input.width) return undefined;
    return ((Math.floor(pixel / area) * input.height + row) * input.width + column) * channels + (place % channels);
  }

  if (pass === "y") {
    for (let place = 0; place < patch; place++) {
      const x = source(Math.floor(element / filters), place);
      if (x !== undefined) term(x, (element % filters) * patch + place);
    }
  } else if (pass === "w") {
    for (let pixel = 0; pixel < pixelsOf(window, output); pixel++) {
      const x = source(pixel, element % patch);
      if (x !== undefined) term(x, pixel * filters + Math.floor(element / patch));
    }
  } else {
    const first = Math.floor(element / (input.height * input.width * channels)) * area;
    for (let pixel = first; pixel < first + area; pixel++) {
      for (let place = element % channels; place < patch; place += channels) {
        if (source(pixel, place) !== element) continue;
        for (let filter = 0; filter < filters; filter++) term(filter * patch + place, pixel * filters + filter);
      }
    }
  }
}

function compare(convolution: Convolution, [a, b]: Values[], element: number, actual: number, tolerance: number) {
  let [sum, squares] = [0, 0];
  eachTerm(convolution, element, (inA, inB) => {
    const product = (a as Values)(inA) * (b as Values)(inB);
    sum += product;
    squares += product ** 2;
  });
  // An element with few terms, or none, is held to the rounding of a single one.
  if (Math.abs(actual - sum) <= tolerance * Math.sqrt(squares + 1)) return undefined;
  const { pass, window } = convolution;
  const name = `${window.kernel.join("x")} convolution of ${window.input.channels} channels`;
  const made = { y: "output", x: "input gradient", w: "weight gradient" }[pass];
  const message = `the ${made} of a ${name} has ${actual.toPrecision(6)} at element ${element}, not ${sum.toPrecision(6)}`;
  return { check: "reference", message } satisfies Mismatch;
}

/** Queues one convolution on seeded inputs. The function it returns judges the result. */
async function queueCheck(trainer: Trainer, convolution: Convolution, seed: number, tolerance: number) {
  const { result } = convolution.writes;
  const { a, b } = convolution.reads;
  // The result is filled too, so that a method that writes nothing fails. It goes first, as it may share an input's memory.
  const fills = [result, a, b].map((tensor, stream): Fill => ({ tensor, stream, spread: 1, level: 0, padded: false }));
  (await prepareFills(fills, trainer.bindings))(seed);
  for (const { operation, run } of trainer.tasks) if (operation === convolution) run();
  const inputs = fills.slice(1).map((fill) => filledValues(fill, seed));
  const taken = Array.from({ length: samples }, (_, sample) => {
    const element = randomWord(seed, -1 - sample) % elementsOf(result);
    return { element, quad: trainer.read(result, element - (element % 4), 4) };
  });
  return () =>
    taken.map(({ element, quad }) => compare(convolution, inputs, element, quad()[element % 4] as number, tolerance));
}

/** Overwrites the weights. */
export async function checkConvolutions({ submit, seed }: Setting, trainer: Trainer, precision: Precision) {
  const outcomes: (Mismatch | undefined)[] = [];
  const seen = new Set<string>();
  for (const operation of trainer.program.operations) {
    if (operation.kind !== "convolve" || seen.has(identityOf(operation))) continue;
    seen.add(identityOf(operation));
    const judge = await queueCheck(trainer, operation, randomWord(seed, seen.size), tolerances[precision]);
    await submit();
    outcomes.push(...judge());
  }
  return outcomes;
}

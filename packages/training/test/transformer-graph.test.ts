import { sum } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { elementsOf, flopsOf, listed, type Operation, type Tensor } from "../src/graph/operations.ts";
import { deriveTransformer, gpt2, miniatureGpt } from "../src/graph/transformer.ts";
import { filledValues } from "../src/kernels/fill.ts";
import { layOutReplica } from "../src/parallel/replica.ts";
import { compute } from "../src/reference/compute.ts";
import { at } from "../src/reference/numbers.ts";

test("GPT-2 has the published parameters, but for its padding, and the usual work for each token", () => {
  const { parameters, operations, amount } = deriveTransformer(gpt2, 32, "bf16");
  expect(sum(parameters.map(({ count }) => count)) - (50304 - 50257) * 768).toBe(124_439_808);
  const weights = 12 * 12 * 768 ** 2 + 50304 * 768;
  expect(sum(operations.map(flopsOf)) / amount).toBe(6 * weights + 6 * 12 * 768 * 1024);
  for (const kind of ["sumSquares", "adamW"]) {
    expect(operations.filter((each) => each.kind === kind)).toHaveLength(parameters.length);
  }
  const names = operations.flatMap(({ name }) => name ?? []);
  expect(new Set(names).size).toBe(names.length);
});

test("each gradient is the slope of the loss", () => {
  const program = deriveTransformer({ ...miniatureGpt, layers: 2, width: 64, length: 4, words: 5 }, 2, "fp32");
  const values = new Map<Tensor, Float64Array>();
  function valuesOf(tensor: Tensor): Float64Array {
    if (!values.has(tensor)) values.set(tensor, new Float64Array(elementsOf(tensor)));
    return values.get(tensor) as Float64Array;
  }
  for (const fill of [...program.state, ...program.batch]) {
    const filled = filledValues({ ...fill, spread: fill.spread || 0.1 }, 3);
    valuesOf(fill.tensor).set(valuesOf(fill.tensor).map((_, index) => filled(index)));
  }
  function lossAfter(last: Operation["kind"]): number {
    const end = program.operations.findLastIndex(({ kind }) => kind === last) + 1;
    for (const operation of program.operations.slice(0, end)) compute(operation, valuesOf);
    return sum([...valuesOf(program.losses)]) / program.amount;
  }
  lossAfter("sumSquares");

  for (const { weights, gradient } of program.parameters) {
    const start = valuesOf(weights).slice();
    const direction = start.map((_, index) => Math.sin(index ** 2));
    const lossAt = (distance: number) => {
      valuesOf(weights).set(start.map((value, index) => value + distance * at(direction, index)));
      return lossAfter("tokenLoss");
    };
    const slope = (lossAt(1e-6) - lossAt(-1e-6)) / 2e-6;
    valuesOf(weights).set(start);
    const claimed = valuesOf(gradient).reduce((total, value, index) => total + value * at(direction, index), 0);
    expect(claimed / slope).toBeCloseTo(1, 4);
  }
});

test("on several ranks, the optimizer clips and applies the averaged gradients alone", () => {
  const program = deriveTransformer(miniatureGpt, 1, "bf16");
  const lower = ({ reads, writes }: Operation) => [
    { reads: listed(reads), writes: listed(writes), bind: async () => ({ run() {} }) },
  ];
  const { tasks } = layOutReplica({ lower, choices: () => [] }, program, 2 ** 18);
  const own = new Set(program.parameters.map(({ gradient }) => gradient));
  const summing = tasks.filter(({ writes }) => writes.some((each) => each.columns === 256 && each.rows === own.size));
  const updating = tasks.filter(({ operation }) => operation.kind === "adamW");
  const averaged = summing.flatMap(({ reads }) => reads);
  expect(averaged.filter((each) => own.has(each))).toEqual([]);
  expect(updating.map(({ reads }) => averaged.indexOf(reads[0] as Tensor))).toEqual([...Array(own.size).keys()]);
  expect(tasks[tasks.indexOf(summing.at(-1) as (typeof tasks)[number]) + 1]?.operation.kind).toBe("clip");
});

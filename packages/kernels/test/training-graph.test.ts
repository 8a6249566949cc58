import { expect, test } from "vitest";
import { randomWord } from "../src/device/mix.ts";
import { cpuEngine } from "../src/workloads/training/engines/cpu.ts";
import { inception3, miniature, resnet50, vgg16 } from "../src/workloads/training/graph/models.ts";
import { elementsOf, flopsOf, type Tensor } from "../src/workloads/training/graph/operations.ts";
import { deriveProgram } from "../src/workloads/training/graph/program.ts";
import { filledValues } from "../src/workloads/training/kernels/fill.ts";
import { compute } from "../src/workloads/training/reference/compute.ts";
import { at } from "../src/workloads/training/reference/numbers.ts";
import { dependencies } from "../src/workloads/training/tasks.ts";
import { layOut } from "../src/workloads/training/trainer.ts";

const total = (values: Iterable<number>) => [...values].reduce((sum, value) => sum + value, 0);

const models = [
  { model: resnet50, parameters: 25_557_032, billionProducts: 4.1 },
  { model: vgg16, parameters: 138_357_544, billionProducts: 15.5 },
  { model: inception3, parameters: 23_834_568, billionProducts: 5.7 },
];

test.each(models)("$model.name has the published parameters and work", ({ model, parameters, billionProducts }) => {
  const program = deriveProgram({ model: model(), batch: 1, precision: "fp32" });
  expect(total(program.parameters.map(({ count }) => count))).toBe(parameters);
  const forward = program.operations.map((each) =>
    each.kind === "convolve" && each.pass === "y" ? flopsOf(each.window) : 0,
  );
  expect(total(forward) / 2e9).toBeCloseTo(billionProducts, 1);
  expect(program.operations.filter(({ kind }) => kind === "update")).toHaveLength(program.parameters.length);
});

test("the miniature network has every form of operation that a model has", () => {
  const formsOf = (model: typeof miniature) =>
    deriveProgram({ model: model(), batch: 1, precision: "fp16" }).operations.map(({ kind }) => kind);
  expect(new Set(models.flatMap(({ model }) => formsOf(model)))).toEqual(new Set(formsOf(miniature)));
});

test.each(models)("no two live tensors of $model.name share memory", ({ model }) => {
  const { tasks, slots } = layOut(cpuEngine, deriveProgram({ model: model(), batch: 2, precision: "fp32" }));
  const slotOf = new Map(slots.flatMap((slot) => slot.lives.map(({ tensor }) => [tensor, slot])));
  const holds = new Map<unknown, Tensor>();
  for (const { reads, writes } of tasks) {
    for (const tensor of writes) holds.set(slotOf.get(tensor), tensor);
    expect([...reads, ...writes].filter((tensor) => (holds.get(slotOf.get(tensor)) ?? tensor) !== tensor)).toEqual([]);
  }
  expect(slots.length).toBeLessThan(slotOf.size);
});

test("a task waits for the last writer of what it uses, and for the readers of what it writes", () => {
  const uses = [
    { reads: [], writes: ["a"] },
    { reads: ["a"], writes: ["b"] },
    { reads: ["a"], writes: ["c"] },
    { reads: ["b"], writes: ["a"] },
    { reads: [], writes: ["d"] },
  ];
  expect(dependencies(uses).map((after) => after.toSorted())).toEqual([[], [0], [0], [0, 1, 2], []]);
});

test("the float64 reference's gradients are those that finite differences give", () => {
  const batch = 3;
  const program = deriveProgram({ model: miniature(), batch, precision: "fp32" });
  const values = new Map<Tensor, Float64Array>();
  const valuesOf = (tensor: Tensor) =>
    values.set(tensor, values.get(tensor) ?? new Float64Array(elementsOf(tensor))).get(tensor) as Float64Array;
  for (const [index, fill] of [...program.state, ...program.batch].entries()) {
    // Noise on the biases and scales too, so that no mistake hides behind a 0 or a 1.
    const value = filledValues({ ...fill, spread: fill.spread || 0.1 }, index);
    valuesOf(fill.tensor).set(valuesOf(fill.tensor).map((_, element) => value(element)));
  }
  const operations = program.operations.filter(({ kind }) => kind !== "update");
  const forward = operations.slice(0, operations.findIndex(({ kind }) => kind === "crossEntropy") + 1);
  for (const operation of operations) compute(operation, valuesOf);

  const step = 1e-6;
  for (const [index, { weights, gradient }] of program.parameters.entries()) {
    const start = valuesOf(weights).slice();
    const direction = start.map((_, element) => randomWord(index, element) / 2 ** 31 - 1);
    const lossAt = (distance: number) => {
      valuesOf(weights).set(start.map((value, element) => value + distance * at(direction, element)));
      for (const operation of forward) compute(operation, valuesOf);
      return total(valuesOf(program.losses)) / batch;
    };
    const slope = (lossAt(step) - lossAt(-step)) / (2 * step);
    valuesOf(weights).set(start);
    const derived = total(valuesOf(gradient).map((value, element) => value * at(direction, element)));
    expect(Math.abs(slope / derived - 1), `parameter ${index}`).toBeLessThan(1e-5);
  }
});

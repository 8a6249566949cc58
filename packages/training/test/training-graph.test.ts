import { randomWord } from "@burnwatch/kernels/device/mix.ts";
import { describe, expect, test } from "vitest";
import { inception3, miniature, resnet50, vgg16 } from "../src/graph/models.ts";
import { bytesOf, elementsOf, flopsOf, listed, type Tensor } from "../src/graph/operations.ts";
import { deriveProgram } from "../src/graph/program.ts";
import { filledValues } from "../src/kernels/fill.ts";
import { piecesOf, type Slot, totalBytes } from "../src/memory.ts";
import { bodiesOn } from "../src/methods/implicit/index.ts";
import { type Product, products } from "../src/methods/implicit/products.ts";
import { compute } from "../src/reference/compute.ts";
import { at } from "../src/reference/numbers.ts";
import { dependencies, type Engine } from "../src/tasks.ts";
import { layOut } from "../src/trainer.ts";

const total = (values: Iterable<number>) => [...values].reduce((sum, value) => sum + value, 0);

const models = [
  { model: resnet50, parameters: 25_557_032, billionProducts: 4.1 },
  { model: vgg16, parameters: 138_357_544, billionProducts: 15.5 },
  { model: inception3, parameters: 23_834_568, billionProducts: 5.7 },
];

test.each(models)("$model.name has the published parameters and work", ({ model, parameters, billionProducts }) => {
  const program = deriveProgram({ model: model(), batch: 1, precision: "fp32" });
  expect(total(program.parameters.map(({ count }) => count))).toBe(parameters);
  const forward = program.operations.map((each) => (each.kind === "convolve" && each.pass === "y" ? flopsOf(each) : 0));
  expect(total(forward) / 2e9).toBeCloseTo(billionProducts, 1);
  expect(program.operations.filter(({ kind }) => kind === "update")).toHaveLength(program.parameters.length);
});

test("the miniature network has every form of operation that a model has", () => {
  const formsOf = (model: typeof miniature) =>
    deriveProgram({ model: model(), batch: 1, precision: "fp16" }).operations.map(({ kind }) => kind);
  expect(new Set(models.flatMap(({ model }) => formsOf(model)))).toEqual(new Set(formsOf(miniature)));
});

/** One task for each operation. */
const plainEngine: Engine = {
  choices: () => [],
  lower: ({ reads, writes }) => [{ reads: listed(reads), writes: listed(writes), bind: async () => ({ run() {} }) }],
};

describe.each(models)("the memory of $model.name", ({ model }) => {
  const program = deriveProgram({ model: model(), batch: 32, precision: "fp32" });
  const packing: Engine = { ...plainEngine, partOf: (buffer) => buffer };
  const overlap = (a: Slot["lives"][number], b: Slot["lives"][number]) =>
    a.offset < b.offset + bytesOf(b.tensor) && b.offset < a.offset + bytesOf(a.tensor);

  test.each([
    ["in whole buffers", plainEngine],
    ["packed into one", packing],
  ])("is shared %s, and no tensor is overwritten before its last use", (_, engine) => {
    const { tasks, slots } = layOut(engine, program);
    const others = new Map(
      slots.flatMap(({ lives }) =>
        lives.map((life) => [life.tensor, lives.filter((other) => other !== life && overlap(life, other))] as const),
      ),
    );
    const overwritten = new Set<Tensor>();
    for (const { reads, writes } of tasks) {
      for (const { tensor } of writes.flatMap((each) => others.get(each) ?? [])) overwritten.add(tensor);
      for (const tensor of writes) if (!reads.includes(tensor)) overwritten.delete(tensor);
      expect([...reads, ...writes].filter((tensor) => overwritten.has(tensor))).toEqual([]);
    }
    expect(program.state.filter(({ tensor }) => overwritten.has(tensor))).toEqual([]);
    expect(overwritten.size).toBeGreaterThan(0);
    for (const { bytes, lives } of slots)
      expect(lives.filter((life) => life.offset + bytesOf(life.tensor) > bytes)).toEqual([]);
  });

  test("packs within 3% of what is alive at once, and tensors that overlap have a piece in common", () => {
    const { tasks, slots } = layOut(packing, program);
    const lives = slots.flatMap((slot) => slot.lives);
    const aliveAt = (task: number) =>
      total(lives.map(({ tensor, first, last }) => (first <= task && task <= last ? bytesOf(tensor) : 0)));
    expect(totalBytes(slots) / Math.max(...tasks.map((_, task) => aliveAt(task)))).toBeLessThan(1.03);
    expect(lives.filter(({ offset }) => offset % 256 !== 0)).toEqual([]);

    const pieces = piecesOf(slots);
    for (const life of lives) {
      const own = new Set(pieces.get(life.tensor));
      const wrong = lives.filter(
        (other) => pieces.get(other.tensor)?.some((piece) => own.has(piece)) !== overlap(life, other),
      );
      expect(wrong).toEqual([]);
    }
  });
});

test("convolutions on small matrices and wide subgroups leave out the tile that has too little to move", () => {
  const bodies = bodiesOn({ m: 8, n: 8, k: 8, input: "f16", sum: "f32", subgroupSize: 32 });
  const [product] = Object.values(products) as [Product];
  const sides = bodies.map((makeBody) => makeBody(product).tile).map(({ m, n }) => `${m}x${n}`);
  expect(sides).toEqual(["64x64", "64x32", "32x64", "32x32"]);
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

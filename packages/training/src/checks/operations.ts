// Checks every operation of a small network against float64, each from the inputs that the card itself gave it.
import type { Mismatch } from "@burnwatch/contract";
import { Arena } from "@burnwatch/kernels/device/arena.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { listed, type Operation, type Tensor } from "../graph/operations.ts";
import type { Precision } from "../graph/program.ts";
import type { Program } from "../graph/tape.ts";
import { compute } from "../reference/compute.ts";
import { at } from "../reference/numbers.ts";
import type { Engine } from "../tasks.ts";
import { layOut, prepareTrainer, type Trainer } from "../trainer.ts";

/** Of a tensor's largest value. A healthy card stays under a quarter of this. */
const tolerances: Record<Precision, number> = { fp32: 2e-4, tf32: 1e-2, fp16: 1e-2, bf16: 5e-2 };

/** Fixed, so that no card meets a value on the very edge of a ReLU that others did not. */
const seed = 1;

type Snapshot = (tensor: Tensor) => Float64Array;

function snapshot({ read }: Trainer, tensors: Tensor[]): Snapshot {
  const reads = new Map(tensors.map((tensor) => [tensor, read(tensor)]));
  return (tensor) => reads.get(tensor)?.() as Float64Array;
}

/** The largest difference, over the largest expected value. NaN if there is one. */
function relativeError(actual: Float64Array, expected: Float64Array): number {
  const largest = (values: Float64Array) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(actual.map((value, index) => value - at(expected, index))) / (largest(expected) || 1);
}

function errorOf(operation: Operation, given: Snapshot, made: Snapshot): number {
  const writes = listed(operation.writes);
  const values = new Map([...listed(operation.reads), ...writes].map((tensor) => [tensor, given(tensor)]));
  const valuesOf = (tensor: Tensor) => values.get(tensor) as Float64Array;
  compute(operation, valuesOf);
  return Math.max(...writes.map((tensor) => relativeError(made(tensor), valuesOf(tensor))));
}

/** Each operation's error in a second step, when momentum counts and every output holds the stale values of the first. */
export async function operationErrors(setting: Setting, engine: Engine, program: Program) {
  const tensors = [
    ...new Set(program.operations.flatMap(({ reads, writes }) => [...listed(reads), ...listed(writes)])),
  ];
  const trainer = await prepareTrainer(setting, layOut(engine, program, tensors));
  const state = program.state.map(({ tensor }) => tensor);
  const takeStep = (step: number) => {
    trainer.draw(seed + step);
    for (const part of trainer.parts) part();
  };
  trainer.reset(seed);
  takeStep(1);
  const before = snapshot(trainer, state);
  takeStep(2);
  const after = snapshot(trainer, tensors);
  await setting.submit();
  const given: Snapshot = (tensor) => (state.includes(tensor) ? before(tensor) : after(tensor));
  return program.operations.map((operation) => ({
    kind: operation.name ?? operation.kind,
    error: errorOf(operation, given, after),
  }));
}

/** Gives its memory back, so that a model can have it. */
export async function checkOperations(setting: Setting, engine: Engine, miniature: Program, precision: Precision) {
  const arena = new Arena(setting.device);
  const errors = await operationErrors({ ...setting, arena }, engine, miniature).finally(() => arena.free());
  return errors.map(({ kind, error }): Mismatch | undefined => {
    if (error <= tolerances[precision]) return undefined;
    return { check: "reference", message: `${kind} is off by ${error.toPrecision(2)} of its largest value` };
  });
}

// Shared with the GPU suite, so nothing here may need vitest.
import type { Adapter } from "@burnwatch/kernels";
import type { Setting, Workload } from "@burnwatch/kernels/workloads/workload.ts";
import { exerciseOnRanks, type MultiGpuOptions } from "../../../kernels/test/support/multi-gpu.ts";
import { miniature } from "../../src/graph/models.ts";
import { deriveProgram, type Precision } from "../../src/graph/program.ts";
import { convolutional, openEngine } from "../../src/networks.ts";
import { prepareParallelSteps } from "../../src/parallel/steps.ts";
import { parallelTraining } from "../../src/parallel/workload.ts";
import { layOut, prepareTrainer, type Trainer } from "../../src/trainer.ts";

/** Cuts the miniature network's gradients into several buckets, of which some go in pieces. */
export const bucketBytes = 2 ** 12;
/** Two ranks on one card take turns on it at each of those buckets, so a long trial would take minutes. */
const workload = parallelTraining("miniature", "a miniature", convolutional(miniature), { bucketBytes, mostSteps: 4 });
const batch = 2;
const requestFor = (variant: Precision) => ({ workload: workload.name, variant, problem: String(batch) });

/** Takes the miniature network through all that a real model goes through on several ranks. */
export const exerciseParallelTraining = (adapters: Adapter[], precision: Precision, options?: MultiGpuOptions) =>
  exerciseOnRanks(adapters, requestFor(precision), { ...options, workload });

async function stateOf({ submit }: Setting, { program, read }: Trainer) {
  const weights = program.parameters.map((parameter) => read(parameter.weights));
  const statistics = program.operations.flatMap((each) =>
    each.kind === "normalize" ? [read(each.writes.running)] : [],
  );
  await submit();
  const values = (reads: typeof weights) => reads.flatMap((each) => [...each()]);
  return { weights: values(weights), statistics: values(statistics) };
}

type State = Awaited<ReturnType<typeof stateOf>>;

/** The state at the start, on each rank after one step, and after an ordinary one-card step on each rank's batch. */
export async function firstStepBothWays(adapters: Adapter[], precision: Precision, throughHost = false) {
  const states = { start: [] as State[], ranks: [] as State[], ordinary: [] as State[], buckets: [] as number[] };
  const prepare: Workload["prepare"] = async ({ communicator }) => {
    if (!communicator) throw new Error("The job has no ranks.");
    const { replicas, leader, seedsOf, step } = await prepareParallelSteps(
      communicator,
      convolutional(miniature),
      bucketBytes,
    );
    const { setting } = leader;
    states.buckets = leader.stages.map(({ bucket }) => bucket.bytes);
    for (const { reset } of replicas) reset();
    states.start.push(await stateOf(setting, leader.trainer));
    for await (const _ of step(0));
    for (const replica of replicas) states.ranks.push(await stateOf(replica.setting, replica.trainer));

    const program = deriveProgram({ model: miniature(), batch, precision });
    const trainer = await prepareTrainer(setting, layOut(await openEngine(setting, precision), program));
    for (const seed of seedsOf(0)) {
      trainer.reset(setting.seed);
      trainer.draw(seed);
      for (const part of trainer.parts) part();
      states.ordinary.push(await stateOf(setting, trainer));
    }
    return { async *run() {}, amountPerRepeat: 1, problem: "" };
  };
  await exerciseOnRanks(adapters, requestFor(precision), { throughHost, workload: { ...workload, prepare } });
  return states;
}

/** A first step is linear in the gradient, so the ranks' must be the mean of the ordinary ones. Gives the relative miss. */
export function distanceFromMean({ start, ranks, ordinary }: Awaited<ReturnType<typeof firstStepBothWays>>): number {
  let [missed, moved] = [0, 0];
  for (const [index, weight] of (ranks[0]?.weights ?? []).entries()) {
    const mean = ordinary.reduce((sum, { weights }) => sum + Number(weights[index]), 0) / ordinary.length;
    missed += (weight - mean) ** 2;
    moved += (mean - Number(start[0]?.weights[index])) ** 2;
  }
  return Math.sqrt(missed / moved);
}

import { randomWord } from "@burnwatch/kernels/device/mix.ts";
import { type Communicator, eachInTurn } from "@burnwatch/kernels/ranks/communicator.ts";
import type { Precision } from "../graph/program.ts";
import type { Network } from "../networks.ts";
import { fitted } from "../workload.ts";
import { prepareAveraging } from "./averaging.ts";
import { layOutAlone, layOutReplica, prepareReplica, type Replica } from "./replica.ts";

/** PyTorch's size: large enough to fill a link, and small enough that most buckets leave during the backward pass. */
export const usualBucketBytes = 25 * 2 ** 20;

/** Puts a model on every rank, each with batches and batch-norm statistics of its own. */
export async function prepareParallelSteps(communicator: Communicator, network: Network, bucketBytes: number) {
  const [first] = communicator.ranks;
  const precision = first.request.variant as Precision;
  // The first rank settles the batch.
  let { problem } = first.request;
  const isAlone = communicator.ranks.length === 1;
  const replicas = await eachInTurn(communicator.ranks, async (setting) => {
    const engine = await network.openEngine(setting, precision);
    const layout = await fitted({ ...setting, request: { ...setting.request, problem } }, network, (batch) => {
      const program = network.derive(batch, precision);
      return isAlone ? layOutAlone(engine, program) : layOutReplica(engine, program, bucketBytes);
    });
    problem = String(layout.batch);
    return { ...(await prepareReplica(setting, layout)), version: engine.version };
  });
  const [leader] = replicas as [(typeof replicas)[number]];
  const averaging = isAlone ? undefined : await prepareAveraging(communicator, 2 * bucketBytes);
  const seedsOf = (step: number) => replicas.map((_, rank) => randomWord(randomWord(first.seed, step), rank));

  function* queueOnAll(partsOf: (replica: Replica) => (() => void)[] | undefined): Generator<void> {
    for (const index of partsOf(leader)?.keys() ?? []) {
      for (const replica of replicas) partsOf(replica)?.[index]?.();
      yield;
    }
  }

  /** Queues one step on every rank, and pauses after each part. */
  async function* step(index: number): AsyncGenerator<void> {
    for (const [rank, seed] of seedsOf(index).entries()) replicas[rank]?.trainer.draw(seed);
    for (const stage of leader.stages.keys()) {
      yield* queueOnAll(({ stages }) => stages[stage]?.parts);
      await averaging?.begin(replicas.flatMap(({ stages }) => stages[stage]?.bucket ?? []));
    }
    averaging?.finish();
    yield* queueOnAll(({ closing }) => closing);
  }

  const partsPerStep = [...leader.stages.flatMap(({ parts }) => parts), ...leader.closing].length;
  return { replicas, leader, problem: String(problem), seedsOf, step, partsPerStep };
}

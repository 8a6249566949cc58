// Data-parallel training. One trial of steps is repeated from the first weights, and every rank's weights are checked.

import type { Mismatch } from "@burnwatch/contract";
import type { PendingDigest } from "@burnwatch/kernels/device/digest.ts";
import { runOnRanks } from "@burnwatch/kernels/device/slices.ts";
import { type Communicator, eachInTurn } from "@burnwatch/kernels/ranks/communicator.ts";
import type { Prepared, Workload } from "@burnwatch/kernels/workloads/workload.ts";
import { prepareTensorDigests, sameDigests } from "../checks/digests.ts";
import type { Network } from "../networks.ts";
import { training } from "../workload.ts";
import { trainAlone } from "./alone.ts";
import { prepareParallelSteps, usualBucketBytes } from "./steps.ts";

/** One card must take these for every rank. The second is the first to use averaged weights and momentum. */
const stepsAlone = 2;
/** Long enough that starting again and checking cost next to nothing. */
const trialSeconds = 1;

const usualSizes = { bucketBytes: usualBucketBytes, mostSteps: 128 };
type Sizes = typeof usualSizes;

/** What follows each queued part of a step. */
interface Queued {
  endsStep: boolean;
  checks: (() => Mismatch | undefined)[];
  covers?: boolean;
}

async function prepare(
  communicator: Communicator,
  network: Network,
  { bucketBytes, mostSteps }: Sizes,
): Promise<Prepared> {
  const { replicas, leader, problem, seedsOf, step, partsPerStep } = await prepareParallelSteps(
    communicator,
    network,
    bucketBytes,
  );
  const digesters = await eachInTurn(replicas, ({ setting, trainer, weights }) =>
    prepareTensorDigests(setting, trainer, weights),
  );
  const digestLeader = digesters[0] as (typeof digesters)[number];
  const start = performance.now();
  await trainAlone(
    leader,
    Array.from({ length: stepsAlone }, (_, index) => seedsOf(index)),
  );
  const stepSeconds = (performance.now() - start) / 1000 / stepsAlone / replicas.length;
  const steps = Math.max(stepsAlone, Math.min(mostSteps, Math.round(trialSeconds / stepSeconds)));
  const alone = digestLeader();
  await leader.setting.submit();

  function compareWith(expected: PendingDigest[], whose: string): Queued["checks"] {
    return digesters.map((digestWeights, rank) => {
      const found = digestWeights();
      const mismatch = { check: "digest", message: `rank ${rank} did not have the weights ${whose}` } as const;
      return () => (sameDigests(expected, found) ? undefined : mismatch);
    });
  }

  async function* trials(): AsyncGenerator<Queued, never> {
    let firstEnd: PendingDigest[] | undefined;
    for (let done = 0; ; done++) {
      for (const { reset } of replicas) reset();
      for (let taken = 1; taken <= steps; taken++) {
        let parts = 0;
        for await (const _ of step(taken - 1)) if (++parts < partsPerStep) yield { endsStep: false, checks: [] };
        const checks = taken === stepsAlone ? compareWith(alone, "that one card got from the same batches") : [];
        const endsLongTrial = taken === steps && steps > stepsAlone;
        if (endsLongTrial) {
          firstEnd ??= digestLeader();
          checks.push(...compareWith(firstEnd, `that rank 0 first had after these ${steps} steps`));
        }
        // Only a repeat shows a wrong gradient in the later steps, since all ranks would take it in alike.
        yield { endsStep: true, checks, covers: taken === steps && (done > 0 || !endsLongTrial) };
      }
    }
  }

  const schedule = trials();
  const stepAmount = leader.trainer.program.amount * replicas.length;
  const { isRecorded } = leader.trainer;
  let covered = false;
  const loop = {
    amountPerRepeat: isRecorded ? stepAmount : stepAmount / partsPerStep,
    async enqueue(repeats: number) {
      const queued: Queued[] = [];
      const most = isRecorded ? repeats * partsPerStep : repeats;
      // Launch by launch, a submission has room for one step.
      while (queued.length < most && (isRecorded || !queued.at(-1)?.endsStep))
        queued.push((await schedule.next()).value);
      return () => {
        covered ||= queued.some(({ covers }) => covers);
        const checks = queued.flatMap((each) => each.checks);
        const mismatches = checks.flatMap((check) => check() ?? []);
        const amount = (stepAmount * queued.length) / partsPerStep;
        return { amount, checks: checks.length, mismatches, covered, midway: !queued.at(-1)?.endsStep };
      };
    },
  };
  const devices = communicator.ranks.map(({ device }) => device);
  return {
    run: (stop) => runOnRanks(devices, loop, stop),
    amountPerRepeat: stepAmount,
    problem,
    implementationVersion: leader.version,
  };
}

/** A model's workload, on one card or on several. */
export function parallelTraining(name: string, title: string, network: Network, sizes = usualSizes): Workload {
  const alone = training(name, title, network);
  return {
    ...alone,
    scales: true,
    prepare: (setting) =>
      setting.communicator ? prepare(setting.communicator, network, sizes) : alone.prepare(setting),
  };
}

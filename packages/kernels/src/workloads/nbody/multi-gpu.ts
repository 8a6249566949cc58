import { type Mismatch, sum } from "@burnwatch/contract";
import { UnsupportedError } from "../../api.ts";
import { prepareDigests, sameDigest } from "../../device/digest.ts";
import { runOnRanks } from "../../device/slices.ts";
import { type Communicator, eachInTurn } from "../../ranks/communicator.ts";
import { type Copy, othersOf } from "../../ranks/exchange.ts";
import type { Prepared, Setting } from "../workload.ts";
import { bodiesPerBlock } from "./kernels.ts";
import { checkFirstStep } from "./reference.ts";
import {
  allBlocks,
  type Blocks,
  bodiesIn,
  flopsPerPair,
  parseBodies,
  prepareSimulation,
  type Simulation,
  usualGpuBodies,
} from "./simulation.ts";

/** Few, since one card must first take them all alone. */
const steps = 4;
const usualOtherBodies = 4096;

/** Places are exchanged after each step. Velocities are needed only by their owner, and are gathered to check the end. */
const halvesSentAfter = (step: number) => (step === steps ? [0, 1] : [0]);
const checkedBytes = (step: number, bodies: number) => 16 * bodies * halvesSentAfter(step).length;

function blocksOf(rank: number, ranks: number, bodies: number): Blocks {
  const startOf = (each: number) => Math.floor((each * allBlocks(bodies).blocks) / ranks);
  return { firstBlock: startOf(rank), blocks: startOf(rank + 1) - startOf(rank) };
}

interface Rank {
  setting: Setting;
  own: Blocks;
  simulation: Simulation;
  beginDigests: Awaited<ReturnType<typeof prepareDigests>>;
}

/** One card moves all the bodies. Gives the digest of each step, and what the host's own sums say of the first. */
async function simulateAlone({ setting: { device, submit, seed }, simulation, beginDigests }: Rank, bodies: number) {
  const digests = beginDigests();
  const pending = [];
  let judgeFirstStep: (() => Mismatch | undefined) | undefined;
  simulation.place(seed);
  for (let step = 1; step <= steps; step++) {
    for (let first = 0; first < bodies; first += simulation.perLaunch) {
      simulation.launch(allBlocks(bodies), first);
      await submit();
    }
    judgeFirstStep ??= checkFirstStep(device, simulation.buffers.next, bodies, seed);
    pending.push(digests.add(simulation.buffers.next, checkedBytes(step, bodies)));
    simulation.swap();
  }
  digests.finish();
  await submit();
  return { expected: pending.map((digest) => digest()), mismatch: judgeFirstStep?.() };
}

function copiesAfter(step: number, ranks: Rank[], bodies: number): Copy[] {
  return ranks.flatMap(({ own }, sender) =>
    halvesSentAfter(step).map((half) => {
      const { begin, end } = bodiesIn(own, bodies);
      const offset = 16 * (half * bodies + begin);
      const placeOn = (rank: number) => ({ rank, buffer: (ranks[rank] as Rank).simulation.buffers.next, offset });
      return { from: placeOn(sender), to: othersOf(sender, ranks.length).map(placeOn), bytes: 16 * (end - begin) };
    }),
  );
}

interface Launched {
  pairs: number;
  checks: (() => Mismatch | undefined)[];
  covers?: boolean;
}

/** Each rank moves its part of the bodies. After each step, what every rank holds must be what one card got alone. */
export async function prepareOnRanks({ ranks: settings, exchange }: Communicator): Promise<Prepared> {
  const [{ request, device, seed }] = settings;
  const usualBodies = device.adapter.kind === "gpu" ? usualGpuBodies : usualOtherBodies;
  const bodies = request.problem ? parseBodies(request.problem) : usualBodies;
  if (allBlocks(bodies).blocks < settings.length) {
    throw new UnsupportedError(`${settings.length} ranks need --bodies ${settings.length * bodiesPerBlock} or more`);
  }
  const ranks = await eachInTurn(settings, async (setting, rank) => ({
    setting,
    own: blocksOf(rank, settings.length, bodies),
    simulation: await prepareSimulation(setting, bodies, settings.length),
    beginDigests: await prepareDigests(setting.device, setting.arena),
  }));
  const leader = ranks[0] as Rank;
  const { perLaunch } = leader.simulation;
  const { expected, mismatch } = await simulateAlone(leader, bodies);
  let digests = ranks.map(({ beginDigests }) => beginDigests());

  function checksAfter(step: number): Launched["checks"] {
    return ranks.map(({ simulation }, rank) => {
      const digest = digests[rank]?.add(simulation.buffers.next, checkedBytes(step, bodies));
      const message = `after step ${step}, rank ${rank} did not hold the bodies that one card got alone`;
      return () =>
        digest && sameDigest(expected[step - 1] as Buffer, digest()) ? undefined : { check: "digest", message };
    });
  }

  async function* simulations(): AsyncGenerator<Launched, never> {
    let checks: Launched["checks"] = [() => mismatch];
    while (true) {
      for (const { simulation } of ranks) simulation.place(seed);
      for (let step = 1; step <= steps; step++) {
        for (let first = 0; first < bodies; first += perLaunch) {
          const endsStep = first + perLaunch >= bodies;
          for (const { simulation, own } of ranks) simulation.launch(own, first);
          if (endsStep) {
            await exchange.transfer(copiesAfter(step, ranks, bodies));
            checks.push(...checksAfter(step));
          }
          yield { pairs: bodies * Math.min(perLaunch, bodies - first), checks, covers: endsStep && step === steps };
          checks = [];
        }
        for (const { simulation } of ranks) simulation.swap();
      }
    }
  }

  const schedule = simulations();
  let covered = false;
  const loop = {
    amountPerRepeat: flopsPerPair * bodies * perLaunch,
    async enqueue(repeats: number) {
      digests = ranks.map(({ beginDigests }) => beginDigests());
      const launched: Launched[] = [];
      while (launched.length < repeats) launched.push((await schedule.next()).value);
      for (const each of digests) each.finish();
      return () => {
        covered ||= launched.some(({ covers }) => covers);
        const checks = launched.flatMap((each) => each.checks);
        const amount = flopsPerPair * sum(launched.map(({ pairs }) => pairs));
        return { amount, checks: checks.length, mismatches: checks.flatMap((check) => check() ?? []), covered };
      };
    },
  };
  const devices = settings.map((setting) => setting.device);
  return {
    run: (stop) => runOnRanks(devices, loop, stop),
    amountPerRepeat: flopsPerPair * bodies ** 2,
    problem: String(bodies),
  };
}

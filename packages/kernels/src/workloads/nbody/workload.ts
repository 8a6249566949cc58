import type { Mismatch } from "@burnwatch/contract";
import { type PendingDigest, prepareDigests, sameDigest } from "../../device/digest.ts";
import { randomWord } from "../../device/mix.ts";
import { arithmeticPeak } from "../../device/peaks.ts";
import { looping } from "../../device/slices.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";
import { prepareOnRanks } from "./multi-gpu.ts";
import { checkFirstStep } from "./reference.ts";
import { allBlocks, flopsPerPair, parseBodies, prepareSimulation, usualGpuBodies } from "./simulation.ts";

const steps = 10;
const usualBodies = { gpu: usualGpuBodies, cpu: 8192, software: 2048 };

interface Launched {
  pairs: number;
  check?: () => Mismatch | undefined;
  /** With this launch, every kind of check has run. */
  covers?: boolean;
}

/** Takes each step twice, with the bodies on other blocks the second time, and both must agree bit for bit. */
async function prepare(setting: Setting): Promise<Prepared> {
  const { device, arena, hardware, request, seed } = setting;
  const bodies = request.problem ? parseBodies(request.problem) : usualBodies[device.adapter.kind];
  const beginDigests = await prepareDigests(device, arena);
  const { buffers, perLaunch, place, launch, swap } = await prepareSimulation(setting, bodies);
  let digests = beginDigests();

  /** Yields each launch but the last, whose pairs it returns with the digest of the next state. */
  function* takeStep(turn: number): Generator<Launched, { pairs: number; digest: PendingDigest }> {
    for (let first = 0; ; first += perLaunch) {
      launch(allBlocks(bodies), first, turn);
      if (first + perLaunch < bodies) yield { pairs: bodies * perLaunch };
      else return { pairs: bodies * (bodies - first), digest: digests.add(buffers.next, buffers.next.bytes) };
    }
  }

  function* simulations(): Generator<Launched, never> {
    for (let simulation = 0; ; simulation++) {
      const ownSeed = randomWord(seed, simulation);
      place(ownSeed);
      for (let step = 1; step <= steps; step++) {
        const first = yield* takeStep(0);
        yield {
          pairs: first.pairs,
          check: step === 1 ? checkFirstStep(device, buffers.next, bodies, ownSeed) : undefined,
        };
        const again = yield* takeStep(step);
        const mismatch = { check: "digest", message: `step ${step} gave another result when repeated` } as const;
        const check = () => (sameDigest(first.digest(), again.digest()) ? undefined : mismatch);
        yield { pairs: again.pairs, check, covers: true };
        swap();
      }
    }
  }

  const schedule = simulations();
  let covered = false;
  const { run } = looping(device, {
    amountPerRepeat: flopsPerPair * bodies * perLaunch,
    enqueue(repeats) {
      digests = beginDigests();
      const launched = Array.from({ length: repeats }, () => schedule.next().value);
      digests.finish();
      return () => {
        covered ||= launched.some(({ covers }) => covers);
        const checks = launched.flatMap(({ check }) => check ?? []);
        const amount = flopsPerPair * launched.reduce((sum, { pairs }) => sum + pairs, 0);
        return { amount, checks: checks.length, mismatches: checks.flatMap((check) => check() ?? []), covered };
      };
    },
  });
  const amountPerRepeat = flopsPerPair * steps * bodies ** 2;
  return { run, amountPerRepeat, problem: String(bodies), ...arithmeticPeak(hardware, "fp32") };
}

export const nbody: Workload = {
  name: "nbody",
  traits: { kind: "n-body" },
  description: `Gravity between all pairs of bodies in FP32, ${steps} steps, at ${flopsPerPair} operations a pair`,
  unit: "flop/s",
  variants: [""],
  comparable: true,
  inStep: false,
  sweep: [2500, 10_000, 40_000, 160_000, 640_000].map(String),
  implementations: ["ptx", "wgsl", "js"],
  checkProblem: parseBodies,
  scales: true,
  prepare: (setting) => (setting.communicator ? prepareOnRanks(setting.communicator) : prepare(setting)),
};

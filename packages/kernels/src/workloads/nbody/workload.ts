import { type Mismatch, UsageError } from "@burnwatch/contract";
import type { Adapter, Hardware } from "../../api.ts";
import { groupsFor } from "../../device/device.ts";
import { type PendingDigest, prepareDigests, sameDigest } from "../../device/digest.ts";
import { randomWord } from "../../device/mix.ts";
import { arithmeticPeak } from "../../device/peaks.ts";
import { looping } from "../../device/slices.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";
import { advance, attract, attractThreads, bodiesPerGroup, placeBodies } from "./kernels.ts";
import { checkFirstStep } from "./reference.ts";

const steps = 10;
/** The customary count, whatever the instructions. */
const flopsPerPair = 20;
const maxBodies = 2 ** 24;

function parseBodies(text: string): number {
  const bodies = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  if (bodies < 1 || bodies > maxBodies) throw new UsageError(`nbody takes 1 to ${maxBodies} bodies, not "${text}"`);
  return bodies;
}

/** Cuts a step into launches that are short, yet have enough groups to fill the card to the end. */
function split(bodies: number, { kind }: Adapter, hardware: Hardware | undefined) {
  const blocks = Math.ceil(bodies / bodiesPerGroup);
  const pairs = kind !== "gpu" ? 2 ** 22 : hardware ? hardware.units * 2 ** 28 : 2 ** 32;
  const launches = Math.ceil(bodies ** 2 / pairs);
  const tiles = Math.ceil(bodies / launches / attractThreads);
  const shares = kind === "cpu" ? 1 : Math.min(tiles, Math.ceil((64 * (hardware?.units ?? 32)) / blocks));
  return { groups: blocks * shares, shares, perShare: Math.ceil(tiles / shares) * attractThreads };
}

interface Launched {
  pairs: number;
  check?: () => Mismatch | undefined;
  /** With this launch, every kind of check has run. */
  covers?: boolean;
}

/** Takes each step twice, with the bodies on other groups the second time, and both must agree bit for bit. */
async function prepare({ device, arena, hardware, request, seed }: Setting): Promise<Prepared> {
  const bodies = request.problem ? parseBodies(request.problem) : device.adapter.kind === "gpu" ? 640_000 : 2048;
  const { groups, shares, perShare } = split(bodies, device.adapter, hardware);
  const launchPlace = await device.compile(placeBodies);
  const launchAttract = await device.compile(attract);
  const launchAdvance = await device.compile(advance);
  const beginDigests = await prepareDigests(device, arena);
  let state = await arena.allocate(32 * bodies);
  let next = await arena.allocate(32 * bodies);
  const pulls = await arena.allocate(16 * bodies * shares);
  device.clear(pulls);
  let digests = beginDigests();

  /** Yields each launch but the last, whose pairs it returns with the digest of the next state. */
  function* takeStep(turn: number): Generator<Launched, { pairs: number; digest: PendingDigest }> {
    const perLaunch = shares * perShare;
    for (let first = 0; ; first += perLaunch) {
      launchAttract(groups, { state, pulls, bodies, first, shares, perShare, turn });
      if (first + perLaunch < bodies) {
        yield { pairs: bodies * perLaunch };
        continue;
      }
      device.clear(next);
      launchAdvance(groupsFor(bodies, advance), { state, next, pulls, bodies, shares });
      return { pairs: bodies * (bodies - first), digest: digests.add(next, next.bytes) };
    }
  }

  function* simulations(): Generator<Launched, never> {
    for (let simulation = 0; ; simulation++) {
      const ownSeed = randomWord(seed, simulation);
      launchPlace(groupsFor(bodies, placeBodies), { state, bodies, seed: ownSeed });
      for (let step = 1; step <= steps; step++) {
        const first = yield* takeStep(0);
        yield { pairs: first.pairs, check: step === 1 ? checkFirstStep(device, next, bodies, ownSeed) : undefined };
        const again = yield* takeStep(step);
        const mismatch = { check: "digest", message: `step ${step} gave another result when repeated` } as const;
        const check = () => (sameDigest(first.digest(), again.digest()) ? undefined : mismatch);
        yield { pairs: again.pairs, check, covers: true };
        [state, next] = [next, state];
      }
    }
  }

  const schedule = simulations();
  let covered = false;
  const { run } = looping(device, {
    amountPerRepeat: flopsPerPair * bodies * Math.min(bodies, shares * perShare),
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
  description: `Gravity between all pairs of bodies in FP32, ${steps} steps, at ${flopsPerPair} operations a pair`,
  unit: "flop/s",
  variants: [""],
  comparable: true,
  inStep: false,
  sweep: [2500, 10_000, 40_000, 160_000, 640_000].map(String),
  implementations: ["ptx", "wgsl", "js"],
  checkProblem: parseBodies,
  prepare,
};

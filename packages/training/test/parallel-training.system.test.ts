import { survey } from "@burnwatch/kernels";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { testedBackends } from "../../kernels/test/support/backends.ts";
import { always, setWord } from "../../kernels/test/support/faults.ts";
import { ranksOnOneCard } from "../../kernels/test/support/multi-gpu.ts";
import {
  bucketBytes,
  distanceFromMean,
  exerciseParallelTraining,
  firstStepBothWays,
} from "./support/parallel-training.ts";

async function threeFakeCards() {
  vi.stubEnv("FAKE_CUDA_CARDS", "3");
  vi.stubEnv("FAKE_CUDA_FREE_BYTES", String(2 ** 30));
  return (await survey("cuda")).adapters;
}

// The fake cards put work off until something waits for it, so a stream that is not waited for gives a wrong result.
beforeEach(() => void vi.stubEnv("FAKE_CUDA_LAZY", "1"));
afterEach(() => void vi.unstubAllEnvs());

const placements = [
  { name: "three CUDA cards", adapters: threeFakeCards, precision: "fp16", throughHost: false },
  { name: "three CUDA cards through the host", adapters: threeFakeCards, precision: "fp32", throughHost: true },
  ...testedBackends
    .filter((backend) => backend !== "cuda")
    .map((backend) => ({
      name: `two ${backend} ranks`,
      adapters: () => ranksOnOneCard(backend),
      precision: "fp32" as const,
      throughHost: true,
    })),
] as const;

test.each(placements)(
  "$name step alike, by the mean of their batches' gradients",
  async ({ adapters, precision, throughHost }) => {
    const states = await firstStepBothWays(await adapters(), precision, throughHost);
    expect(states.buckets.length).toBeGreaterThan(2);
    expect(Math.max(...states.buckets)).toBeGreaterThan(2 * bucketBytes);
    expect(distanceFromMean(states)).toBeLessThan(1e-3);
    for (const [rank, { weights, statistics }] of states.ranks.entries()) {
      expect(weights).toEqual(states.ranks[0]?.weights);
      expect(statistics).toEqual(states.ordinary[rank]?.statistics);
    }
    expect(states.ranks[1]?.statistics).not.toEqual(states.ranks[0]?.statistics);
  },
);

test.each([1, 2])("%i CUDA ranks pass the product's checks, and count all ranks' images", async (ranks) => {
  const { mismatches, checks, amount, work } = await exerciseParallelTraining(
    (await threeFakeCards()).slice(0, ranks),
    "fp32",
  );
  expect(mismatches).toEqual([]);
  expect(checks).toBeGreaterThanOrEqual(ranks);
  expect([work.amountPerRepeat, amount % (2 * ranks)]).toEqual([2 * ranks, 0]);
});

test("a wrong gradient on one rank is caught, though all ranks take it in alike", async () => {
  const fault = { kernel: /^pack/, buffer: "bucket", when: always, damage: setWord(0x3f800000, 1) };
  const { mismatches } = await exerciseParallelTraining(await ranksOnOneCard("cpu"), "fp32", { fault });
  expect(mismatches[0]?.message).toBe("rank 0 did not have the weights that one card got from the same batches");
});

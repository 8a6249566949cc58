// Two ranks on one card, each with a CUDA context or a WebGPU device of its own.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { unlessUnsupported } from "../../kernels/gpu-test/suites.ts";
import { always, flipBit, onlyAt, setWord } from "../../kernels/test/support/faults.ts";
import { exerciseOnRanks, ranksOnOneCard } from "../../kernels/test/support/multi-gpu.ts";
import { trainingWorkloads } from "../src/index.ts";
import { distanceFromMean, exerciseParallelTraining, firstStepBothWays } from "../test/support/parallel-training.ts";

const ways = [
  { backend: "cuda", exchange: "direct" },
  { backend: "cuda", exchange: "host" },
  { backend: "webgpu", exchange: "host" },
] as const;

/** Several launches a step, and a last block that is not whole. */
const nbody = { workload: "nbody", problem: "200001" };

for (const { backend, exchange } of ways) {
  const ranks = await ranksOnOneCard(backend);
  const throughHost = exchange === "host";

  describe(`two ranks on ${backend}, by the ${exchange} path`, () => {
    test("nbody ends each step as on one card", async () => {
      const { mismatches, checks, work } = await exerciseOnRanks(ranks, nbody, { throughHost, slices: 12 });
      assert.deepEqual([work.exchange, mismatches], [exchange, []]);
      assert.ok(checks > 8);
    });

    if (backend === "cuda") {
      for (const request of [{ workload: "all-reduce", problem: "64MiB" }, { workload: "full-load" }]) {
        test(`${request.workload} is right by our own exchange`, async () => {
          const { mismatches, work, amount } = await exerciseOnRanks(ranks, request, { throughHost, slices: 12 });
          assert.deepEqual([work.exchange, mismatches], [exchange, []]);
          assert.ok(amount > 0);
        });
      }

      test("GPT-2 ends with the weights that one card gets", (context) =>
        unlessUnsupported(context, async () => {
          const workload = trainingWorkloads.find(({ name }) => name === "train-gpt2");
          const request = { workload: "train-gpt2", variant: "bf16", problem: "2" };
          const { mismatches, checks } = await exerciseOnRanks(ranks, request, { throughHost, workload });
          assert.deepEqual(mismatches, []);
          assert.ok(checks >= 2);
        }));

      test("copies arrive whole", async (context) => {
        const copied = await exerciseOnRanks(ranks, { workload: "peer-copy" }, { throughHost });
        assert.deepEqual([copied.work.exchange, copied.mismatches, copied.checks], [exchange, [], 10]);
        context.diagnostic(
          `${(copied.amount / copied.seconds / 1e9).toFixed(1)} GB/s between two contexts on one card`,
        );
      });
    }

    test("a training step is the mean of each batch's, and the same on both", (context) =>
      unlessUnsupported(context, async () => {
        const states = await firstStepBothWays(ranks, "fp32", throughHost);
        assert.deepEqual(states.ranks[1]?.weights, states.ranks[0]?.weights);
        assert.ok(distanceFromMean(states) < 1e-3, String(distanceFromMean(states)));
      }));

    test("training ends with the weights that one card gets", (context) =>
      unlessUnsupported(context, async () => {
        const precision = exchange === "direct" ? "fp16" : "fp32";
        const { mismatches, checks } = await exerciseParallelTraining(ranks, precision, { throughHost });
        assert.deepEqual(mismatches, []);
        assert.ok(checks >= 2);
      }));
  });
}

describe("on cuda, the checks catch", async () => {
  const ranks = await ranksOnOneCard("cuda");

  test("one wrong bit in the second rank's bodies", async () => {
    const fault = { kernel: /^advance$/, buffer: "next", when: onlyAt(1), damage: flipBit(0, 4 * 200_000) };
    assert.match((await exerciseOnRanks(ranks, nbody, { fault })).mismatches[0]?.message ?? "", /^after step 2/);
  });

  test("one wrong bit in a term of an all-reduce", async () => {
    const fault = { kernel: /^fill_terms$/, buffer: "data", when: onlyAt(1), damage: flipBit(22, 1_000_001) };
    const { mismatches } = await exerciseOnRanks(ranks, { workload: "all-reduce", problem: "64MiB" }, { fault });
    assert.match(mismatches[0]?.message ?? "", /^rank 0 got 1 wrong word/);
  });

  test("a wrong gradient on the second rank", (context) =>
    unlessUnsupported(context, async () => {
      const fault = { kernel: /^pack/, buffer: "bucket", when: always, damage: setWord(0x3f800000, 1) };
      const { mismatches } = await exerciseParallelTraining(ranks, "fp32", { fault });
      assert.match(mismatches[0]?.message ?? "", /that one card got/);
    }));
});

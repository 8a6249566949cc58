import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { type FakeLink, fakeCudaEnvironment } from "../../../test-support/fake-cuda.ts";
import { type Adapter, survey } from "../src/index.ts";
import { testedBackends } from "./support/backends.ts";
import { flipBit, onlyAt } from "./support/faults.ts";
import { exerciseOnRanks, ranksOnOneCard } from "./support/multi-gpu.ts";

/** Three blocks, of which the last is not whole. */
const nbody = { workload: "nbody", problem: "2100" };

async function fakeCards(cards: number, links: FakeLink[] = []): Promise<Adapter[]> {
  for (const [name, value] of Object.entries(fakeCudaEnvironment({ cards, links }))) vi.stubEnv(name, value);
  return (await survey("cuda")).adapters.toReversed();
}

// The fake cards put work off until something waits for it, so a copy that is not ordered gives a wrong result.
beforeEach(() => void vi.stubEnv("FAKE_CUDA_LAZY", "1"));
afterEach(() => void vi.unstubAllEnvs());

describe.each(testedBackends)("two ranks on one %s adapter", (backend) => {
  const twice = () => ranksOnOneCard(backend);
  const small = { workload: "nbody", problem: "1100" };

  test("end each step of nbody with the bodies that one card gets", async () => {
    const { mismatches, checks, work } = await exerciseOnRanks(await twice(), small);
    expect(mismatches).toEqual([]);
    expect(checks).toBeGreaterThan(2 * 4);
    expect(work.exchange).toBe(backend === "cuda" ? "direct" : "host");
  });

  test("are caught when the second gets one bit of a place or a velocity wrong", async () => {
    const [word, step] = backend === "cpu" ? [4 * (1100 + 1050), 4] : [4 * 1050, 1];
    const fault = { kernel: /^advance$/, buffer: "next", when: onlyAt(step - 1), damage: flipBit(0, word) };
    const { mismatches } = await exerciseOnRanks(await twice(), small, { fault });
    expect(mismatches[0]?.message).toBe(`after step ${step}, rank 0 did not hold the bodies that one card got alone`);
  });
});

test.each([
  ["direct", []],
  ["mixed", [{ from: 2, to: 0, kind: "none" }]],
] as const)("three CUDA cards give the one-card result by the %s path", async (path, links) => {
  const { mismatches, work } = await exerciseOnRanks(await fakeCards(3, [...links]), nbody);
  expect([work.exchange, mismatches]).toEqual([path, []]);
});

test("a job is not split among cards of different models, nor among more ranks than it has blocks", async () => {
  const [first, second] = (await fakeCards(2)) as [Adapter, Adapter];
  await expect(exerciseOnRanks([first, { ...second, model: "Other" }], nbody)).rejects.toThrow("cards of one model");
  await expect(exerciseOnRanks([first, second], { ...nbody, problem: "1024" })).rejects.toThrow(
    "--bodies 2048 or more",
  );
});

describe("peer-copy", () => {
  const peerCopy = { workload: "peer-copy" };

  test("times the link that it names, and says what that is", async () => {
    const cards = await fakeCards(2, [{ from: 0, to: 1, kind: "pcie", bytesPerSecond: 1000 }]);
    const { amount, seconds, work, mismatches } = await exerciseOnRanks(cards, peerCopy);
    expect(amount / seconds).toBeCloseTo(1000, -1);
    expect([work.exchange, work.wiring?.nvlink, mismatches]).toEqual(["direct", false, []]);
  });

  test("goes through the host when a card has no room for another peer", async () => {
    const cards = await fakeCards(2, [{ from: 1, to: 0, kind: "exhausted" }]);
    expect(await exerciseOnRanks(cards, peerCopy)).toMatchObject({ mismatches: [], work: { exchange: "host" } });
  });

  test("finds a bit that the link flips, which the way through the host avoids", async () => {
    const cards = await fakeCards(2);
    vi.stubEnv("FAKE_CUDA_FAULT_0", "wrong-copies 0");
    expect((await exerciseOnRanks(cards, peerCopy)).mismatches[0]?.message).toMatch(/^1 wrong word: bits 0x00000001/);
    const relayed = await exerciseOnRanks(cards, peerCopy, { throughHost: true });
    expect(relayed).toMatchObject({ mismatches: [], work: { exchange: "host", wiring: undefined } });
  });
});

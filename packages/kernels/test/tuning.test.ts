import { mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { UnsupportedError } from "../src/api.ts";
import { Autotuner, cacheChoices, timeRepeat } from "../src/device/tuning.ts";

/** Seconds for a repeat. Undefined withdraws the candidate. */
type Times = Record<string, number | undefined>;

afterEach(() => vi.restoreAllMocks());

function autotune(times: Times, cacheDirectory = mkdtempSync(join(tmpdir(), "burnwatch-tuning-"))) {
  const measured: string[] = [];
  async function measure({ name }: { name: string }): Promise<number> {
    measured.push(name);
    const seconds = times[name];
    if (seconds === undefined) throw new UnsupportedError(`${name} does not fit`);
    return seconds;
  }
  const candidates = Object.keys(times).map((name) => ({ name }));
  async function winner(key = "card"): Promise<string> {
    const autotuner = new Autotuner({ cacheDirectory });
    const { name } = await autotuner.tune({ key: [key], candidates, measure });
    await cacheChoices(autotuner.choices);
    return name;
  }
  return { winner, measured, cacheDirectory };
}

/** A trial of a loop whose repeats take as long as `secondsIn` says for their slice. */
function trial(seconds: number, secondsIn: (slice: number) => number): Promise<number> {
  const slices: number[] = [];
  const loop = {
    amountPerRepeat: 1,
    enqueue(repeats: number) {
      slices.push(repeats);
      return () => ({ amount: repeats, checks: 0, mismatches: [], covered: true });
    },
  };
  return timeRepeat(loop, async () => Number(slices.at(-1)) * secondsIn(slices.length - 1), seconds);
}

test("the fastest candidate that fits wins, once for each card", async () => {
  const { winner, measured } = autotune({ large: undefined, slow: 2, fast: 1, slower: 3 });
  expect([await winner(), await winner()]).toEqual(["fast", "fast"]);
  expect(measured).toEqual(["large", "slow", "fast", "slower"]);
  await winner("another card");
  expect(measured).toHaveLength(8);
});

test("noise does not unseat the first candidate", async () => {
  expect(await autotune({ first: 1, second: 0.995 }).winner()).toBe("first");
});

test("when time is up, the best so far wins", async () => {
  const { winner, measured } = autotune({ first: 3, second: 2, third: 1 });
  vi.spyOn(performance, "now").mockImplementation(() => (measured.length > 1 ? 60_000 : 0));
  expect(await winner()).toBe("second");
});

test.each([0, 1, 2, 3])("a false reading of the timer in slice %i does not change a short trial", async (wrong) => {
  expect(await trial(0, (slice) => (slice === wrong ? 0.001 : 0.01))).toBeCloseTo(0.01, 6);
});

test.each([0.001, 0.04])("a slice that reads %f s a repeat does not change a long trial", async (reading) => {
  expect(await trial(0.6, (slice) => (slice === 8 ? reading : 0.01))).toBeCloseTo(0.01, 6);
});

test("a long trial shows what a kernel keeps up, and not its burst", async () => {
  expect(await trial(0.6, (slice) => (slice < 5 ? 0.008 : 0.01))).toBeCloseTo(0.01, 6);
});

test("the fastest kernel wins although its warm-up was disturbed", async () => {
  // Milliseconds of WGSL's int8 kernels on an H100, in the warm-up and after it.
  const candidates = [
    { name: "256x256x128 8x1", early: 33.4, later: 7.8 },
    { name: "128x64x128 2x2", early: 19.3, later: 6.7 },
    { name: "128x64x128 2x4", early: 15.4, later: 11.3 },
    { name: "64x64x64 2x2", early: 12.7, later: 12.6 },
  ];
  const winner = await new Autotuner({ cacheDirectory: "absent" }).tune({
    key: [],
    candidates,
    measure: ({ early, later }) => trial(0.6, (slice) => (slice < 6 ? early : later) / 1000),
  });
  expect(winner.name).toBe("128x64x128 2x2");
});

test.each([
  ["never comes", [2, 1, 2.1], "second", 1],
  ["comes after the first trial", [2, 3, 6], "first", 0],
  ["leaves after the first trial", [3, 2, 1], "first", 0],
])("with unlisted work that %s, only an undisturbed choice is cached", async (_, times, name, cached) => {
  const autotuner = new Autotuner({ cacheDirectory: "absent" });
  const candidates = [{ name: "first" }, { name: "second" }];
  const trials = { key: [], candidates, measure: async () => Number(times.shift()), isRepeatable: true };
  // The load's other ranks get the same kernel, with no further trial.
  expect([await autotuner.tune(trials), await autotuner.tune(trials)]).toEqual([{ name }, { name }]);
  expect(autotuner.choices).toHaveLength(cached);
});

test("when nothing fits, the reason is given", async () => {
  await expect(autotune({ one: undefined, other: undefined }).winner()).rejects.toThrow("other does not fit");
});

test("a damaged or unwritable cache only costs time", async () => {
  const { winner, cacheDirectory } = autotune({ slow: 2, fast: 1 });
  await winner();
  const file = join(cacheDirectory, String(readdirSync(cacheDirectory)[0]));
  writeFileSync(file, "\0\0");
  expect(await winner()).toBe("fast");
  expect(await autotune({ slow: 2, fast: 1 }, join(file, "below a file")).winner()).toBe("fast");
});

import { mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { UnsupportedError } from "../src/api.ts";
import { timeRepeat, tune } from "../src/device/tuning.ts";

/** Seconds in a short trial and in a long one. Undefined withdraws the candidate. */
type Times = Record<string, [short: number, long?: number] | undefined>;

afterEach(() => vi.restoreAllMocks());

function contest(times: Times, cacheDirectory = mkdtempSync(join(tmpdir(), "burnwatch-tuning-"))) {
  const measured: string[] = [];
  async function measure({ name }: { name: string }, seconds: number): Promise<number> {
    measured.push(name);
    const [short, long = short] = times[name] ?? [];
    if (short === undefined) throw new UnsupportedError(`${name} does not fit`);
    return seconds > 0 ? (long as number) : short;
  }
  const candidates = Object.keys(times).map((name) => ({ name }));
  const winner = async (key = "card") =>
    (await tune({ cacheDirectory, key: [key], candidates, heavy: true, measure })).name;
  return { winner, measured, cacheDirectory };
}

test("the fastest candidate that fits wins, once for each card", async () => {
  const { winner, measured } = contest({ large: undefined, fast: [1], slow: [2] });
  expect([await winner(), await winner()]).toEqual(["fast", "fast"]);
  expect(measured).toEqual(["large", "fast", "slow"]);
  await winner("another card");
  expect(measured).toHaveLength(6);
});

test("close candidates are settled by a long trial", async () => {
  expect(await contest({ hungry: [1, 1.3], thrifty: [1.03, 1.2] }).winner()).toBe("thrifty");
});

test("noise does not unseat the first candidate", async () => {
  expect(await contest({ first: [1], second: [0.995] }).winner()).toBe("first");
});

test.each<[string, Times]>([
  ["the likeliest was disturbed", { likeliest: [9, 1], other: [2] }],
  ["the other was timed too short", { likeliest: [1], other: [0.1, 2] }],
])("a short trial alone does not unseat the likeliest candidate: %s", async (_, times) => {
  expect(await contest(times).winner()).toBe("likeliest");
});

test("a candidate that beats the likeliest twice wins, however long the second trial takes", async () => {
  const { winner, measured } = contest({ likeliest: [9], other: [1] });
  vi.spyOn(performance, "now").mockImplementation(() => (measured.length > 2 ? 60_000 : 0));
  expect(await winner()).toBe("other");
});

test.each([0, 1, 2, 3])(
  "a false reading of the timer in slice %i does not change a short trial",
  async (falseSlice) => {
    const slices: number[] = [];
    const loop = {
      amountPerRepeat: 1,
      enqueue(repeats: number) {
        slices.push(repeats);
        return () => ({ amount: repeats, checks: 0, mismatches: [], covered: true });
      },
    };
    const submit = async () => Number(slices.at(-1)) * (slices.length - 1 === falseSlice ? 0.001 : 0.01);
    expect(await timeRepeat(loop, submit, 0)).toBeCloseTo(0.01, 6);
  },
);

test("when nothing fits, the reason is given", async () => {
  await expect(contest({ one: undefined, other: undefined }).winner()).rejects.toThrow("other does not fit");
});

test("a damaged or unwritable cache only costs time", async () => {
  const { winner, cacheDirectory } = contest({ slow: [2], fast: [1] });
  await winner();
  const file = join(cacheDirectory, String(readdirSync(cacheDirectory)[0]));
  writeFileSync(file, "\0\0");
  expect(await winner()).toBe("fast");
  expect(await contest({ slow: [2], fast: [1] }, join(file, "below a file")).winner()).toBe("fast");
});

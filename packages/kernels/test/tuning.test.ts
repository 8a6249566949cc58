import { mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UnsupportedError } from "../src/api.ts";
import { tune } from "../src/device/tuning.ts";

/** Seconds in a short trial and in a long one. Undefined withdraws the candidate. */
type Times = Record<string, [short: number, long?: number] | undefined>;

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
  const { winner, measured } = contest({ slow: [2], large: undefined, fast: [1] });
  expect([await winner(), await winner()]).toEqual(["fast", "fast"]);
  expect(measured).toEqual(["slow", "large", "fast"]);
  await winner("another card");
  expect(measured).toHaveLength(6);
});

test("close candidates are settled by a long trial", async () => {
  expect(await contest({ hungry: [1, 1.3], thrifty: [1.03, 1.2] }).winner()).toBe("thrifty");
});

test("noise does not unseat the first candidate", async () => {
  expect(await contest({ first: [1], second: [0.995] }).winner()).toBe("first");
});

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

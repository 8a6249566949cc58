import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { sum } from "@burnwatch/contract";
import { UnsupportedError } from "../api.ts";
import { type Loop, repeatsPerSlice } from "./slices.ts";

/** The trials stop after this long with the best so far, so list the likeliest candidates first. */
const budgetMilliseconds = 15_000;
/** A later candidate wins only if it is this much faster, so that like cards choose alike in spite of noise. */
const winningRatio = 0.99;
const warmUpSlices = 4;

interface Contest<Candidate> {
  cacheDirectory: string;
  /** Winners by key, which come before the cache. */
  choices?: Map<string, string>;
  /** Everything that the winner depends on: model, driver, workload, problem. */
  key: unknown[];
  candidates: Candidate[];
  /** Seconds for one repeat. May throw `UnsupportedError` to withdraw the candidate. */
  measure(candidate: Candidate): Promise<number>;
}

/** The fastest candidate, measured once for each key and remembered. */
export async function tune<Candidate extends { name: string }>(contest: Contest<Candidate>): Promise<Candidate> {
  const { candidates, cacheDirectory, choices } = contest;
  const [first, ...rivals] = candidates;
  if (first && rivals.length === 0) return first;

  const key = JSON.stringify([contest.key, candidates.map(({ name }) => name)]);
  const file = join(cacheDirectory, `tuning-${createHash("sha256").update(key).digest("hex").slice(0, 16)}.txt`);
  // The cache only saves time: one that is missing, corrupt or read-only means tuning again.
  const remembered = choices?.get(key) ?? (await readFile(file, "utf8").catch(() => undefined));
  const known = candidates.find(({ name }) => name === remembered);
  const winner = known ?? (await fastest(contest));
  choices?.set(key, winner.name);
  if (known) return known;

  await mkdir(cacheDirectory, { recursive: true })
    .then(() => writeFile(`${file}.${process.pid}`, winner.name))
    .then(() => rename(`${file}.${process.pid}`, file))
    .catch(() => {});
  return winner;
}

async function fastest<Candidate>({ candidates, measure }: Contest<Candidate>): Promise<Candidate> {
  const deadline = performance.now() + budgetMilliseconds;
  let best: { candidate: Candidate; seconds: number } | undefined;
  let refusal = new UnsupportedError("no kernel fits this card");
  for (const candidate of candidates) {
    if (best && performance.now() > deadline) break;
    try {
      const seconds = await measure(candidate);
      if (!best || seconds < winningRatio * best.seconds) best = { candidate, seconds };
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      refusal = error;
    }
  }
  if (!best) throw refusal;
  return best.candidate;
}

/** So that neither a hiccup nor a false reading of the card's timer decides anything. */
function meanOfMiddleHalf(values: number[]): number {
  const quarter = Math.floor(values.length / 4);
  const middle = values.toSorted((left, right) => left - right).slice(quarter, values.length - quarter);
  return sum(middle) / middle.length;
}

/**
 * Seconds for one repeat of `loop`, over `seconds` after warm-up. For 0 it is taken from the warm-up itself, which can
 * read several times too slow on a card that has just run other work.
 */
export async function timeRepeat(loop: Loop, submit: () => Promise<number>, seconds: number): Promise<number> {
  async function timeSlice(expected: number) {
    const repeats = repeatsPerSlice(expected);
    loop.enqueue(repeats);
    const taken = await submit();
    return { taken, each: taken / repeats };
  }
  const warmUps: number[] = [];
  while (warmUps.length < warmUpSlices) {
    warmUps.push((await timeSlice(warmUps.at(-1) ?? Number.POSITIVE_INFINITY)).each);
  }
  const estimate = meanOfMiddleHalf(warmUps);
  const slices: { taken: number; each: number }[] = [];
  while (sum(slices.map(({ taken }) => taken)) < seconds) slices.push(await timeSlice(estimate));
  return seconds > 0 ? meanOfMiddleHalf(slices.map(({ each }) => each)) : estimate;
}

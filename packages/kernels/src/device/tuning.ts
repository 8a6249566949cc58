import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { UnsupportedError } from "../api.ts";
import { type Loop, repeatsPerSlice } from "./slices.ts";

/** Tuning stops after this long with the best so far, so list the likeliest candidates first. */
const budgetMilliseconds = 15_000;

interface Contest<Candidate> {
  cacheDirectory: string;
  /** Everything that the winner depends on: model, driver, workload, problem. */
  key: unknown[];
  candidates: Candidate[];
  /** Seconds for one repeat. May throw `UnsupportedError` to withdraw the candidate. */
  measure(candidate: Candidate): Promise<number>;
}

/** The fastest candidate, measured once for each key and remembered. */
export async function tune<Candidate extends { name: string }>(contest: Contest<Candidate>): Promise<Candidate> {
  const { candidates, cacheDirectory } = contest;
  const [first, ...rivals] = candidates;
  if (first && rivals.length === 0) return first;

  const key = JSON.stringify([contest.key, candidates.map(({ name }) => name)]);
  const file = join(cacheDirectory, `tuning-${createHash("sha256").update(key).digest("hex").slice(0, 16)}.txt`);
  // The cache only saves time: one that is missing, corrupt or read-only means tuning again.
  const remembered = await readFile(file, "utf8").catch(() => undefined);
  const known = candidates.find(({ name }) => name === remembered);
  if (known) return known;

  const winner = await fastest(contest);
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
      if (!best || seconds < best.seconds) best = { candidate, seconds };
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      refusal = error;
    }
  }
  if (!best) throw refusal;
  return best.candidate;
}

/** Seconds for one repeat of `loop`: the best of a few slices, after a first that pays for set-up. */
export async function timeRepeat(loop: Loop, submit: () => Promise<number>): Promise<number> {
  let best = Number.POSITIVE_INFINITY;
  for (let slice = 0; slice < 4; slice++) {
    const repeats = repeatsPerSlice(best);
    loop.enqueue(repeats);
    best = Math.min(best, (await submit()) / repeats);
  }
  return best;
}

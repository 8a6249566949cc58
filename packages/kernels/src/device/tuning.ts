import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { UnsupportedError } from "../api.ts";
import { type Loop, repeatsPerSlice } from "./slices.ts";

/** The short trials stop after this long with the best so far, so list the likeliest candidates first. */
const budgetMilliseconds = 15_000;
/** A later candidate wins only if it is this much faster, so that like cards choose alike in spite of noise. */
const winningRatio = 0.99;
/** At the power cap the thriftiest candidate wins, which a short trial cannot show, so close ones get a long trial. */
const final = { ratio: 1.05, candidates: 3, seconds: 0.6 };

interface Contest<Candidate> {
  cacheDirectory: string;
  /** Winners by key, which come before the cache. */
  choices?: Map<string, string>;
  /** Everything that the winner depends on: model, driver, workload, problem. */
  key: unknown[];
  candidates: Candidate[];
  /** The work is large enough to reach the card's power cap. */
  heavy: boolean;
  /** Seconds for one repeat, over at least `seconds`. May throw `UnsupportedError` to withdraw the candidate. */
  measure(candidate: Candidate, seconds: number): Promise<number>;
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

interface Trial<Candidate> {
  candidate: Candidate;
  seconds: number;
}

async function tryEach<Candidate>({ measure }: Contest<Candidate>, candidates: Candidate[], seconds: number) {
  const deadline = seconds > 0 ? Number.POSITIVE_INFINITY : performance.now() + budgetMilliseconds;
  const trials: Trial<Candidate>[] = [];
  let refusal = new UnsupportedError("no kernel fits this card");
  for (const candidate of candidates) {
    if (trials.length > 0 && performance.now() > deadline) break;
    try {
      trials.push({ candidate, seconds: await measure(candidate, seconds) });
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      refusal = error;
    }
  }
  if (trials.length === 0) throw refusal;
  return trials;
}

async function fastest<Candidate>(contest: Contest<Candidate>): Promise<Candidate> {
  let trials = await tryEach(contest, contest.candidates, 0);
  const least = Math.min(...trials.map(({ seconds }) => seconds));
  const close = trials.filter(({ seconds }) => seconds <= final.ratio * least).slice(0, final.candidates);
  // The likeliest is always a finalist: one disturbed trial must not leave a card with a slow kernel for good.
  const finalists = trials.filter((trial, index) => index === 0 || close.includes(trial)).map((each) => each.candidate);
  if (contest.heavy && finalists.length > 1) trials = await tryEach(contest, finalists, final.seconds);
  return trials.reduce((best, trial) => (trial.seconds < winningRatio * best.seconds ? trial : best)).candidate;
}

/** Seconds for one repeat of `loop`: the mean over `seconds`, or for 0 the second best of the slices that warm it up. */
export async function timeRepeat(loop: Loop, submit: () => Promise<number>, seconds: number): Promise<number> {
  const timeSlice = (repeats: number) => {
    loop.enqueue(repeats);
    return submit();
  };
  const warmUps: number[] = [];
  for (let slice = 0; slice < 4; slice++) {
    const repeats = repeatsPerSlice(warmUps.at(-1) ?? Number.POSITIVE_INFINITY);
    warmUps.push((await timeSlice(repeats)) / repeats);
  }
  // Not the best, so that one false reading of the card's timer decides nothing.
  const [, secondBest] = warmUps.sort((left, right) => left - right) as [number, number];
  const total = { seconds: 0, repeats: 0 };
  while (total.seconds < seconds) {
    total.seconds += await timeSlice(repeatsPerSlice(secondBest));
    total.repeats += repeatsPerSlice(secondBest);
  }
  return seconds > 0 ? total.seconds / total.repeats : secondBest;
}

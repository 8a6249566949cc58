import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { nowSeconds, sum } from "@burnwatch/contract";
import { type Choice, type DeviceContextOptions, UnsupportedError } from "../api.ts";
import { type Loop, repeatsPerSlice } from "./slices.ts";

/** The trials stop after this long with the best so far, so list the likeliest candidates first. */
const budgetSeconds = 15;
/** A later candidate wins only if it is this much faster, so that cards of one model choose alike in spite of noise. */
const winningRatio = 0.99;
/** More than a card loses as it warms, and less than a share of it for other work costs. */
const disturbedRatio = 1.2;
const warmUpSlices = 4;

interface TuningTask<Candidate> {
  /** Everything that the winner depends on: model, driver, workload, problem. */
  key: unknown[];
  candidates: Candidate[];
  /** Seconds for one repeat. May throw `UnsupportedError` to withdraw the candidate. */
  measure(candidate: Candidate): Promise<number>;
  /** A candidate's time repeats, so that a change in it shows other work on the card. */
  isRepeatable?: boolean;
}

/** Chooses the kernels of one load. All its ranks get the same, since two kernels may round differently. */
export class Autotuner {
  /** What was measured here, and is not in the cache yet. */
  readonly choices: Choice[] = [];
  readonly #winners = new Map<string, string>();

  constructor(private readonly options: Pick<DeviceContextOptions, "cacheDirectory" | "gate">) {}

  /** The fastest candidate, as remembered or else as measured. */
  async tune<Candidate extends { name: string }>(task: TuningTask<Candidate>): Promise<Candidate> {
    const { candidates } = task;
    const [first, ...rivals] = candidates;
    if (first && rivals.length === 0) return first;

    const key = JSON.stringify([task.key, candidates.map(({ name }) => name)]);
    const hash = createHash("sha256").update(key).digest("hex").slice(0, 16);
    const file = join(this.options.cacheDirectory, `tuning-${hash}.txt`);
    // The cache only saves time: one that is missing, corrupt or read-only means tuning again.
    const remembered = this.#winners.get(key) ?? (await readFile(file, "utf8").catch(() => undefined));
    let winner = candidates.find(({ name }) => name === remembered);
    if (!winner) {
      const { candidate, disturbed } = await fastest(task, () => this.options.gate?.now() ?? nowSeconds());
      if (!disturbed) this.choices.push({ file, name: candidate.name });
      winner = candidate;
    }
    this.#winners.set(key, winner.name);
    return winner;
  }
}

/** Never rejects. */
export async function cacheChoices(choices: Choice[]): Promise<void> {
  for (const { file, name } of choices) {
    const draft = `${file}.${randomUUID()}`;
    await mkdir(dirname(file), { recursive: true })
      .then(() => writeFile(draft, name))
      .then(() => rename(draft, file))
      .catch(() => {});
  }
}

async function fastest<Candidate>({ candidates, measure, isRepeatable }: TuningTask<Candidate>, now: () => number) {
  const deadline = now() + budgetSeconds;
  const trials: { candidate: Candidate; seconds: number }[] = [];
  let refusal = new UnsupportedError("no kernel fits this card");
  for (const candidate of candidates) {
    if (trials.length > 0 && now() > deadline) break;
    try {
      trials.push({ candidate, seconds: await measure(candidate) });
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      refusal = error;
    }
  }
  const [first] = trials;
  if (!first) throw refusal;
  // Work that the driver does not list shows only in the times, as it comes or goes.
  const again = isRepeatable && trials.length > 1 ? await measure(first.candidate) : first.seconds;
  const disturbed = Math.max(again, first.seconds) > disturbedRatio * Math.min(again, first.seconds);
  if (disturbed) first.seconds = Math.min(again, first.seconds);
  const best = trials.reduce((leader, trial) => (trial.seconds < winningRatio * leader.seconds ? trial : leader));
  return { candidate: best.candidate, disturbed };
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

// What sampling costs a load. The load keeps its own sampler, for its safety stop, while a second is switched on and off
// beside it. Each block with that one is set against the two around it, which cancels the card's warming.
import { setTimeout as sleep } from "node:timers/promises";
import { eventsIn, type Sampler, startOf } from "../support/command.ts";
import { mean } from "../support/figures.ts";
import { cpuSeconds } from "../support/processes.ts";

interface Block {
  sampled: boolean;
  from: number;
  to: number;
  readSeconds: number[];
}

/** The card's own, or the wall clock. */
export type Timer = "seconds" | "wallSeconds";

const periodSeconds = 0.25;
const periodsPerBlock = 6;
const now = () => Date.now() / 1000;

/** The CPU time of one sample of an idle exporter, from one a second until `work` is done. */
export async function timeIdleSamples({ sample, pid }: Sampler, work: Promise<unknown>) {
  const before = cpuSeconds(pid);
  let count = 0;
  for (const done = work.then(() => true); !(await Promise.race([done, sleep(1000)])); count++) await sample("idle");
  return (cpuSeconds(pid) - before) / count;
}

/** Alternates blocks without and with sampling until the time `until`. */
export async function alternate({ sample }: Sampler, until: number): Promise<Block[]> {
  const blocks: Block[] = [];
  while (now() + periodsPerBlock * periodSeconds < until) {
    const block: Omit<Block, "to"> = { sampled: blocks.length % 2 === 1, from: now(), readSeconds: [] };
    for (let period = 1; period <= periodsPerBlock; period++) {
      if (block.sampled) block.readSeconds.push(Number((await sample())?.durationSeconds));
      await sleep(Math.max(0, block.from + period * periodSeconds - now()) * 1000);
    }
    blocks.push({ ...block, to: now() });
  }
  return blocks;
}

function readSamples(run: string) {
  const events = eventsIn(run);
  const start = startOf(events);
  const samples = events.filter((event) => event.type === "sample");
  return samples.map((sample) => ({ ...sample, from: start + sample.t - sample.wallSeconds, to: start + sample.t }));
}

/** A sample that straddles two blocks counts in each for its share. */
function rateIn(block: Block, samples: ReturnType<typeof readSamples>, timer: Timer): number {
  let [amount, seconds] = [0, 0];
  for (const sample of samples) {
    const overlap = Math.min(block.to, sample.to) - Math.max(block.from, sample.from);
    const share = overlap > 0 ? overlap / sample.wallSeconds : 0;
    amount += share * sample.amount;
    seconds += share * sample[timer];
  }
  return amount / seconds;
}

/** The share of throughput lost and its standard error. */
export function estimateCost(blocks: Block[], run: string, timer: Timer) {
  const samples = readSamples(run);
  const rates = blocks.map((block) => rateIn(block, samples, timer));
  const rate = (at: number) => Number(rates[at]);
  const losses = blocks.flatMap(({ sampled }, at) =>
    sampled && at + 1 < blocks.length ? 1 - rate(at) / mean([rate(at - 1), rate(at + 1)]) : [],
  );
  const cost = mean(losses);
  const error = Math.sqrt(mean(losses.map((loss) => (loss - cost) ** 2)) / (losses.length - 1));
  return { cost, error, blocks: losses.length };
}

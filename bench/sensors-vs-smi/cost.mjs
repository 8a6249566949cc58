// What sampling costs a load. The load runs with no sensors of its own, while the product's sampler is switched on
// and off beside it. Each block with sampling is set against the two around it, which cancels the card's warming.
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const periodSeconds = 0.25;
const periodsPerBlock = 6;
const now = () => Date.now() / 1000;

/** Starts the installed sampler, and gives its process id and a function that takes one sample. */
export async function startSampler() {
  const command = process.env.PATH.split(delimiter)
    .map((directory) => join(directory, "burnwatch"))
    .find(existsSync);
  const child = fork(join(dirname(realpathSync(command)), "sampler.js"), { detached: true });
  async function sample(pace = "load") {
    child.send({ source: "nvml", sysfsRoot: "/sys", pace });
    const [{ reports }] = await once(child, "message", { signal: AbortSignal.timeout(10_000) });
    return reports[0];
  }
  for (let report; !report?.cards.length; ) {
    report = await sample();
    if (report?.problem) throw new Error(`The sampler fails: ${report.problem.message}`);
  }
  return { sample, pid: child.pid };
}

/** The CPU time of one sample of an idle exporter, from one a second until `work` is done. */
export async function timeIdleSamples({ sample, pid }, work) {
  // User and system time, in hundredths of a second.
  const ticks = () => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  const cpuSeconds = () => ticks().reduce((sum, count) => sum + count / 100, 0);
  const before = cpuSeconds();
  let count = 0;
  for (const done = work.then(() => true); !(await Promise.race([done, sleep(1000)])); count++) await sample("idle");
  return (cpuSeconds() - before) / count;
}

/** Alternates blocks without and with sampling until the time `until`. */
export async function alternate(sample, until) {
  const blocks = [];
  while (now() + periodsPerBlock * periodSeconds < until) {
    const block = { sampled: blocks.length % 2 === 1, from: now(), readSeconds: [] };
    for (let period = 1; period <= periodsPerBlock; period++) {
      if (block.sampled) block.readSeconds.push((await sample()).durationSeconds);
      await sleep(Math.max(0, block.from + period * periodSeconds - now()) * 1000);
    }
    blocks.push({ ...block, to: now() });
  }
  return blocks;
}

function readSamples(recording) {
  const events = readFileSync(recording, "utf8").split("\n").slice(0, -1).map(JSON.parse);
  const start = Date.parse(events[0].startedAt) / 1000;
  const samples = events.filter(({ type }) => type === "sample");
  return samples.map((sample) => ({ ...sample, from: start + sample.t - sample.wallSeconds, to: start + sample.t }));
}

/** A sample that straddles two blocks counts in each for its share. */
function rateIn(block, samples, timer) {
  let [amount, seconds] = [0, 0];
  for (const sample of samples) {
    const overlap = Math.min(block.to, sample.to) - Math.max(block.from, sample.from);
    const share = overlap > 0 ? overlap / sample.wallSeconds : 0;
    amount += share * sample.amount;
    seconds += share * sample[timer];
  }
  return amount / seconds;
}

export const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

/** The share of throughput lost and its standard error, by the samples' `seconds` or `wallSeconds`. */
export function estimateCost(blocks, recording, timer) {
  const samples = readSamples(recording);
  const rates = blocks.map((block) => rateIn(block, samples, timer));
  const losses = blocks.flatMap(({ sampled }, at) =>
    sampled && at + 1 < blocks.length ? 1 - rates[at] / mean([rates[at - 1], rates[at + 1]]) : [],
  );
  const cost = mean(losses);
  const error = Math.sqrt(mean(losses.map((loss) => (loss - cost) ** 2)) / (losses.length - 1));
  return { cost, error, blocks: losses.length };
}

import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "@burnwatch/contract";
import { type Column, compareCard, formatTable } from "./sensors-vs-smi/compare.ts";
import { alternate, estimateCost, type Timer, timeIdleSamples } from "./sensors-vs-smi/cost.ts";
import { expectedNvlinks, expectedSeries, nvidiaSmi } from "./sensors-vs-smi/reference.ts";
import { type Burnwatch, type CardSeries, publishedSeries, startBurnwatch, startSampler } from "./support/command.ts";
import { benchmark, describeCard, held, mean, outputFolder, publish, table } from "./support/figures.ts";
import { childrenOf, residentMegabytes } from "./support/processes.ts";

const program = benchmark(
  "Compares every reading in /metrics with nvidia-smi, idle and loaded, and measures what sampling costs the load. Needs an unused NVIDIA card, and takes about a minute.",
)
  .option("--out <folder>", "where the raw output goes")
  .argument("[flags...]", "more flags of `burnwatch run`, after --")
  .parse();

type Cards = Record<string, CardSeries>;

interface Observation {
  published: { at: number; cards: Cards }[];
  expected: Cards[];
}

const sources = ["nvml", "nvidia-smi"];
const goal = 0.005;
const seconds = { idle: 1.5, settle: 2, loaded: 4, lastBlock: 62, limit: 69 };

const out = outputFolder(program.opts<{ out?: string }>().out);
const now = () => Date.now() / 1000;
const startedAt = now();
const columns: Column[] = [];
const rows: string[][] = [];
let hardware: string | undefined;
let isWhole = true;

function save(name: string, text: string): string {
  writeFileSync(join(out, name), text);
  return text;
}

const askSmi = async (name: string) => expectedSeries(save(`${name}.xml`, await nvidiaSmi("-q", "-x")));

/** Asks nvidia-smi again and again, and scrapes meanwhile. */
async function observe(name: string, burnwatch: Burnwatch, duration: number): Promise<Observation> {
  const until = now() + duration;
  const { published, expected }: Observation = { published: [], expected: [] };
  const ask = async () => {
    while (now() < until) expected.push((await Promise.all([askSmi(`${name}-${expected.length}`), sleep(300)]))[0]);
  };
  const scrape = async () => {
    for (; now() < until; await sleep(100)) {
      const text = await burnwatch.scrape();
      if (published.length % 5 === 0) save(`${name}-${published.length}.prom`, text);
      published.push({ at: now(), cards: publishedSeries(text) });
    }
  };
  await Promise.all([ask(), scrape()]);
  save(`${name}-last.prom`, await burnwatch.scrape());
  return { published, expected };
}

/** nvidia-smi shows no energy, so the counter's growth, between two of its updates, is set against power. */
function energyRate(published: Observation["published"], uuid: string): number | undefined {
  const points = published.map(({ at, cards }) => ({ at, joules: cards[uuid]?.energy_joules_total }));
  const updates = points.filter(({ joules }, index) => index > 0 && joules !== points[index - 1]?.joules);
  const [first, last] = [updates[0], updates.at(-1)];
  return first && last && first !== last
    ? (Number(last.joules) - Number(first.joules)) / (last.at - first.at)
    : undefined;
}

function addColumn(title: string, { published, expected }: Observation, withEnergy = false): void {
  const cards: Column["cards"] = {};
  for (const uuid of Object.keys(expected[0] ?? {})) {
    const ours = published.map((sample) => sample.cards[uuid]);
    const theirs = expected.map((sample) => sample[uuid]);
    if (withEnergy) {
      ours.push({ "energy_joules_total a second": energyRate(published, uuid) });
      theirs.push(...theirs.map((sample) => ({ "energy_joules_total a second": sample?.power_watts })));
    }
    cards[uuid] = compareCard(ours, [...theirs, { up: 1 }]);
  }
  columns.push({ title, cards });
}

async function askNvlinks() {
  const ask = async (flag: string) => save(`nvlink${flag}.txt`, await nvidiaSmi("nvlink", flag).catch(String));
  return expectedNvlinks(...(await Promise.all([ask("-s"), ask("-e")])));
}

async function compareIdle(source: string) {
  const name = `idle-${source}`;
  // An idle exporter's readings date from its start.
  const [before, nvlinks] = await Promise.all([askSmi(`${name}-before`), source === "nvml" && askNvlinks()]);
  const serve = await startBurnwatch(["serve", "--sensors", source], join(out, `${name}.log`), /^burnwatch_gpu_up/m);
  // A child that has just ended has no size.
  const megabytes = sum([serve.pid, ...childrenOf(serve.pid)].map((pid) => residentMegabytes(pid) || 0));
  rows.push([`Memory of an idle \`serve\` on ${source}, just after its start`, `${megabytes.toFixed(0)} MB`, ""]);
  const { published, expected } = await observe(name, serve, seconds.idle).finally(serve.stop);
  addColumn(`idle, ${source}`, { published, expected: [before, ...expected, nvlinks || {}] });
}

async function startLoad(name: string, source: string) {
  const directory = mkdtempSync(join(out, `${name}-run-`));
  // The driver may still list the last run's worker.
  const flags = ["--workload", "gemm-fp32", "--duration", "2m", "--force", "--sensors", source, "--out", directory];
  const loaded = /^burnwatch_workload_flops_per_second/m;
  const run = await startBurnwatch(["run", ...flags, ...program.args], join(out, `${name}.log`), loaded);
  await sleep(seconds.settle * 1000);
  return { ...run, directory };
}

async function compareLoaded(source: string) {
  const run = await startLoad(`loaded-${source}`, source);
  const observed = await observe(`loaded-${source}`, run, seconds.loaded).finally(run.stop);
  addColumn(`loaded, ${source}`, observed, source === "nvml");
}

async function compareEachLoaded() {
  for (const source of sources) await attempt(compareLoaded(source));
}

const inMilliseconds = (seconds: number) => `${(1000 * seconds).toFixed(1)} ms`;
const inPercent = (share: number) => `${(100 * share).toFixed(2)}%`;
const timers: [Timer, string][] = [
  ["seconds", "the card's timer"],
  ["wallSeconds", "the wall clock"],
];

async function measureCost(afterComparisons: Promise<void>) {
  const sampler = await startSampler();
  hardware = describeCard(sampler.card);
  const idleSeconds = await timeIdleSamples(sampler, afterComparisons);
  rows.push(["CPU time of an idle sample, taken every 5 s", inMilliseconds(idleSeconds), ""]);
  const run = await startLoad("cost", "nvml");
  const blocks = await alternate(sampler, startedAt + seconds.lastBlock).finally(run.stop);
  save("cost-blocks.json", JSON.stringify(blocks));
  for (const [timer, name] of timers) {
    const { cost, error } = estimateCost(blocks, run.directory, timer);
    const [isUnder, isOver] = [cost + 2 * error < goal, cost - 2 * error > goal];
    const figure = `${inPercent(cost)} ± ${inPercent(2 * error)}${isUnder || isOver ? "" : ", too noisy to tell"}`;
    rows.push([
      `Cost of sampling to the load, by ${name}`,
      held(figure, !isOver && Number.isFinite(error)),
      inPercent(goal),
    ]);
  }
  rows.push(["A read of NVML under load", inMilliseconds(mean(blocks.flatMap(({ readSeconds }) => readSeconds))), ""]);
}

function noteFailure(message: string): void {
  console.error(`FAILED: ${message}`);
  isWhole = false;
}

/** A part that fails leaves the others their turn. */
const attempt = (part: Promise<void>) => part.catch((error: Error) => noteFailure(error.message));

function finish(): void {
  const cells = columns.flatMap(({ cards }) => Object.values(cards).flatMap((card) => [...card.values()]));
  const count = (agrees: boolean) => cells.filter((cell) => cell.agrees === agrees).length;
  const tally = held(`${count(true)} of ${count(true) + count(false)}`, count(false) === 0);
  const figures = table(["", "Measured", "Target"], [["Values that agree with `nvidia-smi`", tally, "All"], ...rows]);
  console.log(save("summary.txt", formatTable(columns)));
  if (isWhole && hardware) publish(hardware, [figures]);
  else console.log(figures);
  process.exit(isWhole ? process.exitCode : 1);
}

setTimeout(() => {
  noteFailure(`not done in ${seconds.limit} s`);
  finish();
}, seconds.limit * 1000);

await Promise.all(sources.map((source) => attempt(compareIdle(source))));
const comparisons = compareEachLoaded();
await Promise.all([comparisons, attempt(measureCost(comparisons))]);
finish();

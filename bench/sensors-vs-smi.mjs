// Compares every reading in /metrics with nvidia-smi, idle and loaded, and measures what sampling costs the load.
// Needs `burnwatch` and `nvidia-smi` on PATH and an unused card. Takes about a minute.
//
//   node bench/sensors-vs-smi.mjs --out DIR [-- FLAGS_FOR_RUN...]
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { publishedSeries, startBurnwatch } from "./sensors-vs-smi/command.mjs";
import { compareCard, formatTable } from "./sensors-vs-smi/compare.mjs";
import { alternate, estimateCost, mean, startSampler, timeIdleSamples } from "./sensors-vs-smi/cost.mjs";
import { expectedNvlinks, expectedSeries, nvidiaSmi } from "./sensors-vs-smi/reference.mjs";

const sources = ["nvml", "nvidia-smi"];
const goal = 0.005;
const seconds = { idle: 1.5, settle: 2, loaded: 4, lastBlock: 62, limit: 69 };

const { values, positionals: runFlags } = parseArgs({ options: { out: { type: "string" } }, allowPositionals: true });
if (!values.out) {
  console.error("Give a folder for the raw output: --out DIR");
  process.exit(2);
}
const { out } = values;
mkdirSync(out, { recursive: true });
const now = () => Date.now() / 1000;
const startedAt = now();
const columns = [];
const notes = [];
let failed = false;

function save(name, text) {
  writeFileSync(join(out, name), text);
  return text;
}

const askSmi = async (name) => expectedSeries(save(`${name}.xml`, await nvidiaSmi("-q", "-x")));

/** Asks nvidia-smi again and again, and scrapes meanwhile. */
async function observe(name, burnwatch, duration) {
  const [until, published, expected] = [now() + duration, [], []];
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
function energyRate(published, uuid) {
  const points = published.map(({ at, cards }) => ({ at, joules: cards[uuid]?.energy_joules_total }));
  const updates = points.filter(({ joules }, index) => index > 0 && joules !== points[index - 1].joules);
  const [first, last] = [updates[0], updates.at(-1)];
  return updates.length > 1 ? (last.joules - first.joules) / (last.at - first.at) : undefined;
}

function addColumn(title, { published, expected }, withEnergy = false) {
  const cards = {};
  for (const uuid of Object.keys(expected[0])) {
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
  const ask = async (flag) => save(`nvlink${flag}.txt`, await nvidiaSmi("nvlink", flag).catch(String));
  return expectedNvlinks(...(await Promise.all([ask("-s"), ask("-e")])));
}

async function compareIdle(source) {
  const name = `idle-${source}`;
  // An idle exporter's readings date from its start.
  const [before, nvlinks] = await Promise.all([askSmi(`${name}-before`), source === "nvml" && askNvlinks()]);
  const serve = await startBurnwatch(["serve", "--sensors", source], join(out, `${name}.log`), /^burnwatch_gpu_up/m);
  notes.push(`Idle serve with ${source} holds ${(serve.residentBytes() / 1e6).toFixed(0)} MB`);
  const { published, expected } = await observe(name, serve, seconds.idle).finally(serve.stop);
  addColumn(`idle, ${source}`, { published, expected: [before, ...expected, nvlinks || {}] });
}

async function startLoad(name, source) {
  const directory = mkdtempSync(join(out, `${name}-run-`));
  // The driver may still list the last run's worker.
  const flags = ["--workload", "gemm-fp32", "--duration", "2m", "--force", "--sensors", source, "--out", directory];
  const loaded = /^burnwatch_workload_flops_per_second/m;
  const run = await startBurnwatch(["run", ...flags, ...runFlags], join(out, `${name}.log`), loaded);
  await sleep(seconds.settle * 1000);
  return { ...run, recording: join(directory, "recording.jsonl") };
}

async function compareLoaded(source) {
  const run = await startLoad(`loaded-${source}`, source);
  const observed = await observe(`loaded-${source}`, run, seconds.loaded).finally(run.stop);
  addColumn(`loaded, ${source}`, observed, source === "nvml");
}

async function compareEachLoaded() {
  for (const source of sources) await attempt(compareLoaded(source));
}

async function measureCost(afterComparisons) {
  const sampler = await startSampler();
  const idleSeconds = await timeIdleSamples(sampler, afterComparisons);
  notes.push(`An idle sample of NVML, taken every 5 s, costs ${(1000 * idleSeconds).toFixed(1)} ms of CPU time`);
  const run = await startLoad("cost", "sysfs");
  const blocks = await alternate(sampler.sample, startedAt + seconds.lastBlock).finally(run.stop);
  save("cost-blocks.json", JSON.stringify(blocks));
  const percent = (share) => `${(100 * share).toFixed(2)}%`;
  for (const [timer, name] of Object.entries({ seconds: "the card's timer", wallSeconds: "the wall clock" })) {
    const { cost, error, blocks: count } = estimateCost(blocks, run.recording, timer);
    const [isUnder, isOver] = [cost + 2 * error < goal, cost - 2 * error > goal];
    const outcome = (isUnder && "under") || (isOver && "OVER") || "too noisy to tell from";
    const spread = `+- ${percent(2 * error)} (two standard errors, ${count} blocks)`;
    notes.push(`Cost of sampling by ${name}: ${percent(cost)} ${spread}: ${outcome} ${percent(goal)}`);
    failed ||= isOver || !Number.isFinite(error);
  }
  notes.push(`A read of NVML took ${(1000 * mean(blocks.flatMap(({ readSeconds }) => readSeconds))).toFixed(1)} ms`);
}

function noteFailure(message) {
  notes.push(`FAILED: ${message}`);
  failed = true;
}

/** A part that fails leaves the others their turn. */
const attempt = (part) => part.catch((error) => noteFailure(error.message));

function finish() {
  const cells = columns.flatMap(({ cards }) => Object.values(cards).flatMap((card) => [...card.values()]));
  const count = (agrees) => cells.filter((cell) => cell.agrees === agrees).length;
  const tally = `${count(true)} values agree, ${count(false)} differ, ${count(undefined)} have no counterpart`;
  const summary = `${tally}; ${(now() - startedAt).toFixed(0)} s`;
  console.log(save("summary.txt", [formatTable(columns), "", summary, ...notes].join("\n")));
  process.exit(failed || count(false) > 0 ? 1 : 0);
}

setTimeout(() => {
  noteFailure(`not done in ${seconds.limit} s`);
  finish();
}, seconds.limit * 1000);

await Promise.all(sources.map((source) => attempt(compareIdle(source))));
const comparisons = compareEachLoaded();
await Promise.all([comparisons, attempt(measureCost(comparisons))]);
finish();

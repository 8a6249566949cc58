import { once } from "node:events";
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "@burnwatch/contract";
import { seriesIn } from "./support/command.ts";
import { serveFakeCards } from "./support/fake-host.ts";
import { benchmark, held, positive, publish, range, table, thisHost } from "./support/figures.ts";
import { cpuSeconds, familyOf, residentMegabytes } from "./support/processes.ts";

const { idleSeconds } = benchmark("Measures `burnwatch serve` on a fake NVML. Needs Linux and cc.")
  .option("--idle-seconds <time>", "how long to measure the idle cost", positive, 120)
  .parse()
  .opts<{ idleSeconds: number }>();

/** Node keeps the garbage of its start for half a minute. */
const settleSeconds = 60;
const scrapeIntervalSeconds = 15;
const scrapes = 1000;
/** Ten times the cards may cost this many times as much. */
const mostRatio = 10;

/** An H100's 18 links, each with its state and three counters. They make up half of a scrape. */
const links = range(18);
const nvlinkAnswers = Object.fromEntries([
  ["field.91.0", `1 ${links.length}`],
  ...links.map((link) => [`linkState.${link}`, 1]),
  ...links.flatMap((link) => [161, 162, 163].map((field) => [`field.${field}.${link}`, "3 0"])),
]);

async function scrape(url: string) {
  const start = performance.now();
  const [response] = await once(get(url), "response");
  const chunks = await response.toArray();
  const milliseconds = performance.now() - start;
  if (response.statusCode !== 200) throw new Error(`A scrape gave status ${response.statusCode}.`);
  return { milliseconds, body: Buffer.concat(chunks).toString() };
}

async function scrapeUntil(url: string, holds: (body: string) => boolean) {
  for (let attempt = 0; attempt < 120; attempt++) {
    if (holds((await scrape(url)).body)) return;
    await sleep(500);
  }
  throw new Error(`The exporter never reached this state: ${holds}`);
}

async function latency(url: string) {
  const times: number[] = [];
  while (times.length < scrapes) {
    times.push((await scrape(url)).milliseconds);
    await sleep(10);
  }
  times.sort((a, b) => a - b);
  return { p50: Number(times[scrapes * 0.5]), p99: Number(times[scrapes * 0.99]) };
}

/** The cost of a daemon that Prometheus scrapes, and nothing else asks. */
async function idleCost(pid: number, url: string) {
  const spent = () => sum(familyOf(pid).map((each) => cpuSeconds(each, { withEndedChildren: true })));
  async function mostMegabytes(seconds: number) {
    let megabytes = 0;
    for (let second = 0; second < seconds; second++) {
      if (second % scrapeIntervalSeconds === 0) await scrape(url);
      await sleep(1000);
      megabytes = Math.max(megabytes, sum(familyOf(pid).map(residentMegabytes)));
    }
    return megabytes;
  }
  const startMegabytes = await mostMegabytes(settleSeconds);
  const before = spent();
  const megabytes = await mostMegabytes(idleSeconds);
  return { cpuPercent: (100 * (spent() - before)) / idleSeconds, megabytes, startMegabytes };
}

async function measure(cards: number) {
  const { nvml, pid, url, stop } = await serveFakeCards(cards, { answers: nvlinkAnswers });
  try {
    await scrapeUntil(url, (body) => body.match(/^burnwatch_gpu_activity_ratio.*"sm"/gm)?.length === cards);
    const series = seriesIn((await scrape(url)).body).length;
    const idle = await idleCost(pid, url);
    const healthy = await latency(url);
    // These scrapes span the time in which the hang is not yet known, and the time after.
    nvml.setFault("hang");
    const hung = await latency(url);
    await scrapeUntil(url, (body) => body.includes('burnwatch_sensor_up{source="nvml"} 0'));
    return { series, p50: healthy.p50, p99: healthy.p99, hungP99: hung.p99, ...idle };
  } finally {
    await stop();
  }
}

const few = await measure(8);
const many = await measure(80);

function row(name: string, key: keyof typeof few, digits: number, target?: number) {
  return [
    name,
    held(few[key].toFixed(digits), target === undefined || few[key] < target),
    target ?? "",
    held(many[key].toFixed(digits), many[key] / few[key] <= mostRatio),
  ];
}

publish(thisHost(), [
  table(
    ["", "8 cards", "Target", "80 cards"],
    [
      row("Series", "series", 0),
      row("Scrape, median, ms", "p50", 1),
      row("Scrape, p99, ms", "p99", 1, 20),
      row("Scrape, p99 with the driver hung, ms", "hungP99", 1, 20),
      row("Idle CPU, % of one core", "cpuPercent", 2, 1),
      row("Idle memory, MB", "megabytes", 0, 150),
      row("Memory in the first minute, MB", "startMegabytes", 0),
    ],
  ),
]);

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { CardReadings } from "@burnwatch/contract";
import { type Sampler, startBurnwatch, startSampler } from "./support/command.ts";
import { benchmark, checks, describeCard, outputFolder, positive, publish, scratch } from "./support/figures.ts";
import { childNamed, childrenOf, driverHandles, exists } from "./support/processes.ts";

const options = benchmark(
  "Measures a probe, its card memory and how soon it leaves, and checks a run beside the daemon and letting go of the driver. Needs a host with one unused NVIDIA card, and takes under 50 s.",
)
  .option("--tries <count>", "how often another process appears", positive, 4)
  .option("--out <folder>", "where the raw output goes")
  .parse()
  .opts<{ tries: number; out?: string }>();

const goalSeconds = 1;
const limitSeconds = 49;
/** The tries stop here, to leave the other checks their time. */
const lastTrySeconds = 33;

const out = outputFolder(options.out);
const [log, scrapes, timelineFile] = [join(out, "serve.log"), join(out, "scrapes.txt"), join(out, "card.jsonl")];
for (const file of [scrapes, timelineFile]) writeFileSync(file, "");
const state = scratch();
Object.assign(process.env, { XDG_STATE_HOME: state, BURNWATCH_RUNTIME_DIR: join(state, "runtime") });

const now = () => Date.now() / 1000;
const startedAt = now();
const inSeconds = (seconds: number) => `${seconds.toFixed(2)} s`;
const inMebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(0)} MiB`;

const results: [text: string, holds: boolean][] = [];
function check(holds: boolean, text: string): void {
  console.log(`${holds ? "ok    " : "FAILED"} ${text}`);
  results.push([text, holds]);
}

type Found<Value> = Value | false | undefined;

async function until<Value>(
  what: string,
  find: () => Found<Value> | Promise<Found<Value>>,
  { seconds = 10, restMs = 50 } = {},
): Promise<Value> {
  for (const deadline = now() + seconds; now() < deadline; await sleep(restMs)) {
    const found = await find();
    if (found) return found;
  }
  throw new Error(`Waited ${seconds} s for ${what}`);
}

/** The card as a sampler of our own sees it, apart from the daemon. */
const timeline: { at: number; used?: number; processes?: CardReadings["computeProcesses"] }[] = [];
async function observe({ sample }: Sampler) {
  for (; ; await sleep(25)) {
    const { memoryBytes, computeProcesses: processes } = (await sample("probe"))?.cards[0]?.readings ?? {};
    timeline.push({ at: now(), used: memoryBytes?.used, processes });
    appendFileSync(timelineFile, `${JSON.stringify(timeline.at(-1))}\n`);
  }
}

const figure = (body: string, series: string) =>
  Number(new RegExp(`^burnwatch_${series}\\S*(?: .*)? (\\S+)$`, "m").exec(body)?.[1]);
const labelled = (name: string, label: string) => `${name}\\{.*${label}`;

async function scrapeUntil(series: string, wanted = 1, seconds = 10) {
  let body = "";
  const holds = async () => {
    body = await daemon.scrape();
    return figure(body, series) >= wanted;
  };
  const save = () => appendFileSync(scrapes, `### ${now()}: waited for ${series}\n${body}\n`);
  await until(series, holds, { seconds, restMs: 100 }).finally(save);
  return body;
}

/** Waits for a probe whose worker the driver lists. */
async function nextProbe(): Promise<number> {
  const isOnCard = async () => figure(await daemon.scrape(), "probe_running") && timeline.at(-1)?.processes?.length;
  await until("the driver to list a probe", isOnCard, { seconds: 15 });
  return childNamed(daemon.pid, "worker") ?? nextProbe();
}

const leaving = (worker: number) => until("the probe to leave", () => !exists(worker) && now(), { restMs: 5 });

async function measureProbe() {
  const worker = await nextProbe();
  const cameAt = now();
  const leftAt = await until("the probe to end", () => !exists(worker) && now(), { seconds: 40 });
  await sleep(400);
  const between = Number(timeline.at(-1)?.used);
  const body = await scrapeUntil(labelled("probe_outcome", 'outcome="ok"'), 1, 2);
  const rate = figure(body, labelled("workload_sustained_flops_per_second", 'mode="probe"'));
  const work = /problem="(.*?)",implementation="(.*?)",mode="probe"/.exec(body)?.slice(1).join(", ");
  check(
    rate > 0,
    `A probe (${work}) gave ${(rate / 1e12).toPrecision(4)} TFLOP/s, on the card for ${inSeconds(leftAt - cameAt)}`,
  );
  check(figure(body, "workload_comparable") === 1, "Its rate is fit to compare");
  const [before, during] = [Number(timeline[0]?.used), Math.max(...timeline.map(({ used = 0 }) => used))];
  const memory = `${inMebibytes(before)} before, ${inMebibytes(during)} during, ${inMebibytes(between)} between probes`;
  check(between - before < 2 ** 24, `Card memory used: ${memory}`);
}

/** The first stranger starts as soon as the probe is on the card, and the others when it is under load. */
async function measureLeaving(attempt: number) {
  const stranger = spawn(process.execPath, [join(import.meta.dirname, "probe/stranger.js")], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(stranger, "exit");
  const lines = createInterface({ input: stranger.stdout })[Symbol.asyncIterator]();
  try {
    await lines.next();
    const worker = await nextProbe();
    await sleep(attempt === 1 ? 0 : 800 + 110 * attempt);
    const toldAt = now();
    const wasThere = exists(worker);
    stranger.stdin.write("\n");
    const [leftAt, { value }] = await Promise.all([leaving(worker), lines.next()]);
    const { beganAt, openedAt }: { beganAt: number; openedAt: number } = JSON.parse(value);
    const listedAt = timeline.find(({ at, processes = [] }) => at > toldAt && processes.length > 1)?.at ?? openedAt;
    const seconds = leftAt - Math.min(listedAt, openedAt);
    const also = `${inSeconds(leftAt - beganAt)} after it asked for a context`;
    check(
      wasThere && leftAt > toldAt && seconds < goalSeconds,
      `Try ${attempt}: off the card ${inSeconds(seconds)} after the stranger appeared, ${also}`,
    );
  } finally {
    stranger.kill();
    await ended;
  }
}

async function checkRunBeside() {
  await nextProbe();
  const run = spawn("burnwatch", ["bench", "gemm-fp32", "--size", "512", "--duration", "2s"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  const ended = once(run, "exit");
  await scrapeUntil(labelled("workload_flops_per_second", 'mode="bench"'));
  const [status] = await ended;
  await scrapeUntil(labelled("gpu_verdict", `verdict="pass"`), 1, 3);
  check(status === 0, "A run that met a probe got the card, and the daemon published its rate and then its pass");
}

async function checkRelease() {
  const [held, askedAt] = [driverHandles(daemon.pid), now()];
  process.kill(daemon.pid, "SIGUSR1");
  await scrapeUntil("driver_released");
  const [left, children] = [driverHandles(daemon.pid), childrenOf(daemon.pid).length];
  const handles = `${held} handles on /dev/nvidia* before, ${left} and ${children} child processes after`;
  check(held > 0 && left + children === 0, `Released in ${inSeconds(now() - askedAt)}: ${handles}`);
  process.kill(daemon.pid, "SIGUSR2");
  check(figure(await scrapeUntil("gpu_power_watts"), "driver_released") === 0, "The driver was taken back");
}

/** A part that fails leaves the others their turn. */
const attempt = (part: Promise<void>) => part.catch((error: Error) => check(false, error.message));

setTimeout(() => {
  console.error(`The benchmark was not done in ${limitSeconds} s.`);
  process.exit(1);
}, limitSeconds * 1000);

const sampler = await startSampler();
void attempt(observe(sampler));
const daemon = await startBurnwatch(["serve", "--probe-every", "1s"], log, /^burnwatch_gpu_up/m);
await attempt(measureProbe());
for (let count = 1; count <= options.tries && now() - startedAt < lastTrySeconds; count++) {
  await attempt(measureLeaving(count));
}
await attempt(checkRunBeside());
await attempt(checkRelease());
await daemon.stop();
publish(describeCard(sampler.card), [checks(results)]);
process.exit();

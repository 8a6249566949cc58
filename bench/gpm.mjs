// Sets the activity and traffic that burnwatch reads through GPM against loads whose work PyTorch counts.
// Usage: node bench/gpm.mjs [FOLDER]. It needs an unused Hopper card, and `burnwatch` and PyTorch on PATH.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { publishedSeries, startBurnwatch } from "./sensors-vs-smi/command.mjs";
import { startSampler } from "./sensors-vs-smi/cost.mjs";

/** The share of all cycles that the load "gemm" needs on the tensor cores. One thread waits out the rest. */
const tensorShare = 0.25;
/** `serve` samples every 5 s, so after this long its last two samples both lie within the load. */
const serveSeconds = 10.5;

const out = process.argv[2] ?? mkdtempSync(join(tmpdir(), "gpm-"));
mkdirSync(out, { recursive: true });
const script = fileURLToPath(new URL("gpm/loads.py", import.meta.url));
const python = spawn("python3", [script], { stdio: ["pipe", "pipe", "inherit"] });
const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
async function answer() {
  const { done, value } = await lines.next();
  if (done) throw new Error("The load ended early.");
  return JSON.parse(value);
}

const serve = await startBurnwatch(["serve"], join(out, "serve.log"), /^burnwatch_gpu_up.* 1$/m);
const { sample } = await startSampler();
const { uuid, sms } = await answer();
const samples = {};

/** The card over one second. */
async function measure(name) {
  await sleep(1000);
  await sample();
  await sleep(1000);
  samples[name] = (await sample()).cards.find(({ identity }) => identity.uuid === uuid);
  return samples[name];
}

async function under(load) {
  python.stdin.write(`${load}\n`);
  const { rate } = await answer();
  return { rate, ...(await measure(load)) };
}

const rows = [];
function compare(name, read, known, tolerance) {
  const [shown, expected] = [read, known].map((value) => value?.toPrecision(4));
  rows.push({ name, read: shown, known: expected, agrees: Math.abs(read - known) <= tolerance });
}

const idle = (await measure("idle")).readings;
compare("idle: sm", idle.activityRatio?.sm, 0, 0.01);

const spinning = (await under("one-thread")).readings;
compare("one thread: engine", spinning.activityRatio?.engine, 1, 0.05);
compare("one thread: sm", spinning.activityRatio?.sm, 1 / sms, 0.003);

const copy = await under("copy");
// Memory moves data on both edges of its clock.
const pinRate = (copy.identity.memoryBusBits / 8) * 2 * copy.readings.clockHertz.memory;
compare("copy: memory", copy.readings.activityRatio?.memory, copy.rate / pinRate, 0.05);
compare("copy: tensor", copy.readings.activityRatio?.tensor, 0, 0.01);

for (const [load, direction] of Object.entries({ "to-card": "receive", "to-host": "transmit" })) {
  const { rate, readings } = await under(load);
  // The counters include the packets' headers.
  compare(`${load}: PCIe ${direction}`, readings.pcieBytesPerSecond?.[direction], rate, 0.2 * rate);
}

const gemm = await under("gemm");
compare("gemm: sm", gemm.readings.activityRatio?.sm, tensorShare, 0.03);
compare("gemm: tensor", gemm.readings.activityRatio?.tensor, tensorShare, 0.02);
await sleep((serveSeconds - 2) * 1000);
const metrics = await serve.scrape();
compare("gemm: tensor, in /metrics", publishedSeries(metrics)[uuid]["activity_ratio tensor"], tensorShare, 0.02);
compare("read errors", Number(/^burnwatch_sensor_read_errors_total.*nvml.* (\d+)$/m.exec(metrics)?.[1]), 0, 0);

python.stdin.end();
await serve.stop();
writeFileSync(join(out, "samples.json"), JSON.stringify(samples, null, 2));
writeFileSync(join(out, "metrics.txt"), metrics);
console.table(rows);
console.log(`The readings are in ${out}.`);
process.exit(rows.every(({ agrees }) => agrees) ? 0 : 1);

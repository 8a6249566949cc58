import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { publishedSeries, startBurnwatch, startSampler } from "./support/command.ts";
import { benchmark, describeCard, held, outputFolder, publish, required, table } from "./support/figures.ts";

const options = benchmark(
  "Sets the activity and traffic that burnwatch reads through GPM against loads whose work PyTorch counts. Needs an unused Hopper card, and a Python with PyTorch.",
)
  .option("--python <file>", "the Python to run", "python3")
  .option("--out <folder>", "where the readings go")
  .parse()
  .opts<{ python: string; out?: string }>();

/** The share of all cycles that the load "gemm" needs on the tensor cores. One thread waits out the rest. */
const tensorShare = 0.25;
/** `serve` samples every 5 s, so after this long its last two samples both lie within the load. */
const serveSeconds = 10.5;

const out = outputFolder(options.out);
const python = spawn(options.python, [join(import.meta.dirname, "gpm/loads.py")], {
  stdio: ["pipe", "pipe", "inherit"],
});
const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
async function answer<Answer>(): Promise<Answer> {
  const { done, value } = await lines.next();
  if (done) throw new Error("The load ended early.");
  return JSON.parse(value);
}

const serve = await startBurnwatch(["serve"], join(out, "serve.log"), /^burnwatch_gpu_up.* 1$/m);
const { sample } = await startSampler();
const { uuid, sms } = await answer<{ uuid: string; sms: number }>();
const samples: Record<string, object> = {};

/** The card over one second. */
async function measure(name: string) {
  await sleep(1000);
  await sample();
  await sleep(1000);
  const card = required(
    (await sample())?.cards.find(({ identity }) => identity.uuid === uuid),
    "the card's readings",
  );
  samples[name] = card;
  return card;
}

async function under(load: string) {
  python.stdin.write(`${load}\n`);
  const { rate } = await answer<{ rate: number }>();
  return { rate, ...(await measure(load)) };
}

const rows: string[][] = [];
function compare(name: string, read: number | string | undefined, known: number, tolerance: number): void {
  const agrees = Math.abs(Number(read) - known) <= tolerance;
  rows.push([name, held(Number(read).toPrecision(4), agrees), known.toPrecision(4), tolerance.toPrecision(2)]);
}

const idle = (await measure("idle")).readings;
compare("idle: sm", idle.activityRatio?.sm, 0, 0.01);

const spinning = (await under("one-thread")).readings;
compare("one thread: engine", spinning.activityRatio?.engine, 1, 0.05);
compare("one thread: sm", spinning.activityRatio?.sm, 1 / sms, 0.003);

const copy = await under("copy");
// Memory moves data on both edges of its clock.
const pinRate = (Number(copy.identity.memoryBusBits) / 8) * 2 * Number(copy.readings.clockHertz?.memory);
compare("copy: memory", copy.readings.activityRatio?.memory, copy.rate / pinRate, 0.05);
compare("copy: tensor", copy.readings.activityRatio?.tensor, 0, 0.01);

for (const [load, direction] of Object.entries({ "to-card": "receive", "to-host": "transmit" } as const)) {
  const { rate, readings } = await under(load);
  // The counters include the packets' headers.
  compare(`${load}: PCIe ${direction}`, readings.pcieBytesPerSecond?.[direction], rate, 0.2 * rate);
}

const gemm = await under("gemm");
compare("gemm: sm", gemm.readings.activityRatio?.sm, tensorShare, 0.03);
compare("gemm: tensor", gemm.readings.activityRatio?.tensor, tensorShare, 0.02);
await sleep((serveSeconds - 2) * 1000);
const metrics = await serve.scrape();
compare("gemm: tensor, in /metrics", publishedSeries(metrics)[uuid]?.["activity_ratio tensor"], tensorShare, 0.02);
compare("read errors", Number(/^burnwatch_sensor_read_errors_total.*nvml.* (\d+)$/m.exec(metrics)?.[1]), 0, 0);

python.stdin.end();
await serve.stop();
writeFileSync(join(out, "samples.json"), JSON.stringify(samples, null, 2));
writeFileSync(join(out, "metrics.txt"), metrics);
publish(describeCard(gemm.identity), [table(["Load and reading", "Read", "Known", "May differ by"], rows)]);
process.exit();

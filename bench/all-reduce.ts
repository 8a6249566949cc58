// Proves NCCL across nodes on one card: two processes with their own NCCL_HOSTID are two hosts to it, joined by loopback.
import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { type Report, sum } from "@burnwatch/contract";
import { eventsIn, parseReport } from "./support/command.ts";
import { benchmark, describeCard, held, outputFolder, positive, publish, required, table } from "./support/figures.ts";

const options = benchmark(
  "Checks an all-reduce's sums, a damaged buffer and a killed rank, and sets its rate beside PyTorch's. Needs an unused NVIDIA card, and a Python with PyTorch, whose NCCL both use.",
)
  .option("--mebibytes <size>", "the buffer's size", positive, 256)
  .option("--seconds <time>", "how long PyTorch runs", positive, 10)
  .option("--python <file>", "the Python to run", "python3")
  .option("--without-pytorch", "use the NCCL that burnwatch finds, and compare no rates")
  .option("--out <folder>", "where the runs go")
  .parse()
  .opts<{ mebibytes: number; seconds: number; python: string; withoutPytorch?: true; out?: string }>();

const floor = 0.95;
const peer = join(import.meta.dirname, "all-reduce/peer.py");
const hasPeer = !options.withoutPytorch;
const library = hasPeer && execFileSync(options.python, [peer], { encoding: "utf8" }).trim();
const asHost = (name: string) => ({
  ...(library && { BURNWATCH_NCCL: library }),
  ...process.env,
  ...{ NCCL_HOSTID: name, NCCL_SOCKET_IFNAME: "lo", NCCL_IB_DISABLE: "1" },
});
const out = outputFolder(options.out);

function startNode(name: string, key: string, seconds: number, more: NodeJS.ProcessEnv = {}) {
  const folder = mkdtempSync(join(out, name));
  const [run, log, reportFile] = [join(folder, "run"), join(folder, "log"), join(folder, "run/report.json")];
  const flags = `--device 0 --force --no-history --listen 127.0.0.1:0 --size ${options.mebibytes}MiB`;
  const job = "--nodes a,b --node-addresses 127.0.0.1:29465,127.0.0.1:29466";
  const args = ["bench", `all-reduce-nodes=${3 * seconds}s`, ...`${flags} ${job}`.split(" "), "--out", run];
  const own = { BURNWATCH_HOSTNAME: name, BURNWATCH_JOB_KEY: key, BURNWATCH_RUNTIME_DIR: join(folder, "runtime") };
  const output = openSync(log, "w");
  const env = { ...asHost(name), ...own, ...more };
  const exit = once(spawn("burnwatch", args, { env, stdio: ["ignore", output, output] }), "exit");
  const node = {
    isOver: false,
    events: () => eventsIn(run),
    report: exit.then((): Report => {
      node.isOver = true;
      if (!existsSync(reportFile)) throw new Error(readFileSync(log, "utf8"));
      return parseReport(readFileSync(reportFile, "utf8"));
    }),
  };
  return node;
}
type Node = ReturnType<typeof startNode>;

/** Starts both nodes. `more` is for the second one's environment. */
function startPair(seconds: number, more?: NodeJS.ProcessEnv): [Node, Node] {
  const key = randomBytes(16).toString("hex");
  return [startNode("a", key, seconds), startNode("b", key, seconds, more)];
}

const reportsOf = ([first, second]: [Node, Node]) => Promise.all([first.report, second.report]);
const samplesOf = (node: Node) =>
  node
    .events()
    .flatMap((event) => (event.type === "sample" && "job" in event && event.job === 0 && !event.warmUp ? event : []));
const jobOf = ({ facts }: Report) => required(facts?.jobs[0], "the job's facts");
const endOf = (report: Report) => `${jobOf(report).end?.ending} ${jobOf(report).end?.message}`.trim();

const rows: string[][] = [];
function note(title: string, holds: boolean, detail: string): void {
  console.log(`${title}: ${held(detail, holds)}`);
  rows.push([title, held(detail, holds)]);
}

async function sums() {
  const pair = startPair(options.seconds);
  const reports = await reportsOf(pair);
  const results = reports.map(({ nodes }) => nodes?.[0]);
  const isRight = results.every(
    (result) => result?.ending === "completed" && Number(result.checks) > 0 && result.errors === 0,
  );
  const detail = isRight
    ? `Every element was right in all ${results[0]?.checks} all-reduces`
    : reports.map(endOf).join("; ");
  note(`Sums of ${options.mebibytes} MiB`, isRight, detail);
  // The report has no rate, since each node sees the other as a stranger on its card.
  const total = (key: "amount" | "seconds") => sum(samplesOf(pair[0]).map((sample) => sample[key]));
  const card = describeCard(required(reports[0].cards[0], "a card"));
  return {
    rate: total("amount") / total("seconds"),
    hardware: `${card}, and NCCL ${results[0]?.implementationVersion}`,
  };
}

async function besidePytorch(rate: number) {
  const args = (rank: number) => [peer, ...[rank, options.mebibytes, options.seconds].map(String)];
  const ranks = ["a", "b"].map((name, rank) => promisify(execFile)(options.python, args(rank), { env: asHost(name) }));
  const theirs = Number((await Promise.all(ranks))[0]?.stdout.trim().split("\n").at(-1));
  const figures = `${(rate / 1e9).toFixed(3)} over ${(theirs / 1e9).toFixed(3)} GB/s`;
  note(`Beside PyTorch, with a floor of ${floor}`, rate / theirs >= floor, `${(rate / theirs).toFixed(3)}: ${figures}`);
}

async function damagedBuffer() {
  const damage = new URL("all-reduce/damage.js", import.meta.url);
  const reports = await reportsOf(startPair(3, { NODE_OPTIONS: `--import=${damage}` }));
  const isCaught = reports.every((report) => report.verdict === "fail" && jobOf(report).errors === 1);
  note("A damaged buffer", isCaught, jobOf(reports[0]).firstMismatch?.message ?? endOf(reports[0]));
}

async function killedRank() {
  const pair = startPair(30);
  const [, second] = pair;
  while (!second.isOver && samplesOf(second).length === 0) await setTimeout(200);
  if (second.isOver) return note("A killed rank", false, endOf(await second.report));
  process.kill(
    required(
      second.events().find((event) => event.type === "worker-started"),
      "a worker",
    ).pid,
    "SIGKILL",
  );
  const killedAt = performance.now();
  const reports = await reportsOf(pair);
  const seconds = ((performance.now() - killedAt) / 1000).toFixed(1);
  const blamesNobody = reports.every(({ verdict, nodes }) => verdict === "untested" && nodes?.[0]?.errors === 0);
  const outcome = blamesNobody ? "neither card was blamed" : `the job ended as ${endOf(reports[0])}`;
  note("A killed rank", blamesNobody, `Both nodes wrote their reports within ${seconds} s, and ${outcome}`);
}

const { rate, hardware } = await sums();
if (hasPeer) await besidePytorch(rate);
await damagedBuffer();
await killedRank();
publish(hardware, [table(["Check", "Result"], rows)]);

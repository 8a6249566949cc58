// Runs the `burnwatch` on PATH, and reads what it gives.
import { type ChildProcess, fork, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readFileSync, realpathSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RecordedEvent, Report } from "@burnwatch/contract";
import type { Pace, Sample, SampleRequest, SourceReport } from "../../packages/sensors/src/protocol.ts";
import { parseSeries } from "../../test-support/metrics.ts";
import { required } from "./figures.ts";

export const anyPort = ["--listen", "127.0.0.1:0"];

/** The folder of the command's scripts. The package's command is in it, and the archive's is in a folder beside it. */
export function distFolder(): string {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "burnwatch"));
  return join(realpathSync(required(candidates.find(existsSync), "`burnwatch` on PATH")), "../../dist");
}

// The command's own stderr never blocks, so nothing that is written to it at exit would arrive.
const tellUsage = `import { writeSync } from "node:fs";
process.on("exit", () => writeSync(2, "\\nusage " + JSON.stringify(process.resourceUsage())));`;

/** Runs the command, which must end with this status. Gives its output, its time and its peak memory. */
export function timeBurnwatch(args: string[], { status: expected = 0 } = {}) {
  const node = [
    "--import",
    `data:text/javascript,${encodeURIComponent(tellUsage)}`,
    join(distFolder(), "burnwatch.js"),
  ];
  const options = { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY } as const;
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [...node, ...args], options);
  const seconds = (performance.now() - start) / 1000;
  if (status !== expected) throw new Error(`burnwatch ${args[0]} gave status ${status}: ${stderr}`);
  const { maxRSS }: NodeJS.ResourceUsage = JSON.parse(
    required(/^usage (.*)/m.exec(stderr)?.[1], "the command's usage"),
  );
  return { stdout, seconds, megabytes: (maxRSS * 1024) / 1e6 };
}

export const parseReport = (json: string): Report => JSON.parse(json);

/** The events that a run has written so far. */
export function eventsIn(run: string): RecordedEvent[] {
  const path = join(run, "recording.jsonl");
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/** The time from which these events count, in seconds since 1970. */
export const startOf = (events: RecordedEvent[]): number =>
  Date.parse(
    required(
      events.find((event) => event.type === "header"),
      "the recording's header",
    ).startedAt,
  ) / 1000;

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts `burnwatch` with its output in the file `log`, and waits until its metrics match `ready`. */
export async function startBurnwatch(args: string[], log: string, ready: RegExp, env = process.env) {
  const address = `127.0.0.1:${await freePort()}`;
  const output = openSync(log, "w");
  const child = spawn("burnwatch", [...args, "--listen", address], { env, stdio: ["ignore", output, output] });
  running.add(child);
  const ended = once(child, "exit")
    .catch(() => {})
    .finally(() => running.delete(child));
  const url = `http://${address}/metrics`;
  const scrape = async () => (await fetch(url, { signal: AbortSignal.timeout(2000) })).text();
  async function stop() {
    child.kill("SIGINT");
    const timer = setTimeout(() => child.kill("SIGKILL"), 4000);
    await ended;
    clearTimeout(timer);
  }

  const deadline = Date.now() + 15_000;
  while (!ready.test(await scrape().catch(() => ""))) {
    if (!running.has(child) || Date.now() > deadline) {
      await stop();
      throw new Error(`burnwatch ${args.join(" ")} did not get ready: see ${log}`);
    }
    await sleep(100);
  }
  return { pid: Number(child.pid), url, scrape, stop };
}
export type Burnwatch = Awaited<ReturnType<typeof startBurnwatch>>;

/** Each series of a scrape, by its name and labels. */
export const seriesIn = (scrape: string): string[] => scrape.match(/^burnwatch_.*(?= )/gm) ?? [];

export const seriesAt = async (server: string) => seriesIn(await (await fetch(`${server}/metrics`)).text());

/** A card's values, each named by its metric and its own labels. */
export type CardSeries = Record<string, number | string | undefined>;

/** The cards' series by UUID. A card's NVLinks are summed. */
export function publishedSeries(scrape: string): Record<string, CardSeries> {
  const cards: Record<string, CardSeries> = {};
  for (const { name, labels, value } of parseSeries(scrape)) {
    const metric = /^burnwatch_gpu_(\w+)/.exec(name)?.[1];
    const { uuid, gpu: _gpu, link: _link, model, ...own } = labels;
    if (!metric || !uuid) continue;
    cards[uuid] ??= {};
    const card = cards[uuid];
    if (metric === "info") {
      for (const [key, label] of Object.entries({ model, ...own })) card[`info ${key}`] = label || undefined;
    } else if (!/^(state|verdict|finding)$/.test(metric)) {
      const series = [metric, ...Object.values(own)].join(" ");
      card[series] = Number(card[series] ?? 0) + value;
    }
  }
  return cards;
}

/** Starts the command's sampler on NVML. Gives its process id, the first card, and a function that takes one sample. */
export async function startSampler() {
  const child = fork(join(distFolder(), "sampler.js"), { detached: true });
  async function sample(pace: Pace = "load"): Promise<SourceReport | undefined> {
    child.send({ source: "nvml", sysfsRoot: "/sys", pace } satisfies SampleRequest);
    const [answer] = await once(child, "message", { signal: AbortSignal.timeout(10_000) });
    return (answer as Sample).reports[0];
  }
  while (true) {
    const report = await sample();
    if (report?.problem) throw new Error(`The sampler fails: ${report.problem.message}`);
    if (report?.cards[0]) return { sample, pid: Number(child.pid), card: report.cards[0].identity };
  }
}
export type Sampler = Awaited<ReturnType<typeof startSampler>>;

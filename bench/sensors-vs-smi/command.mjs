import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function statusOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/status`, "utf8");
  } catch {
    return "";
  }
}

/** Of a process and its children. */
function residentBytes(pid) {
  const ours = new RegExp(`^P?Pid:\\s+${pid}$`, "m");
  const statuses = readdirSync("/proc").map(statusOf);
  const kibibytes = statuses.map((status) => (ours.test(status) && /VmRSS:\s+(\d+)/.exec(status)?.[1]) || 0);
  return kibibytes.reduce((sum, size) => sum + size * 1024, 0);
}

/** Starts `burnwatch` with its output in the file `log`, and waits until its metrics match `ready`. */
export async function startBurnwatch(args, log, ready) {
  const address = `127.0.0.1:${await freePort()}`;
  const output = openSync(log, "w");
  const child = spawn("burnwatch", [...args, "--listen", address], { stdio: ["ignore", output, output] });
  running.add(child);
  const ended = once(child, "exit")
    .catch(() => {})
    .finally(() => running.delete(child));
  const scrape = async () => (await fetch(`http://${address}/metrics`, { signal: AbortSignal.timeout(2000) })).text();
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
  return { pid: child.pid, scrape, stop, residentBytes: () => residentBytes(child.pid) };
}

/** The cards' series by UUID, each named by its metric and its own labels. A card's NVLinks are summed. */
export function publishedSeries(text) {
  const cards = {};
  for (const [, metric, list, number] of text.matchAll(/^burnwatch_gpu_(\w+)\{(.*)\} (\S+)$/gm)) {
    const labels = Object.fromEntries([...list.matchAll(/(\w+)="([^"]*)"/g)].map(([, name, label]) => [name, label]));
    const { uuid, gpu: _gpu, link: _link, model, ...own } = labels;
    cards[uuid] ??= {};
    if (metric === "info") {
      for (const [name, label] of Object.entries({ model, ...own })) cards[uuid][`info ${name}`] = label || undefined;
    } else if (!/^(state|verdict|finding)$/.test(metric)) {
      const series = [metric, ...Object.values(own)].join(" ");
      cards[uuid][series] = (cards[uuid][series] ?? 0) + Number(number);
    }
  }
  return cards;
}

// Kills a run with SIGKILL at several moments, and times what it leaves behind.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { childrenOf, textOf } from "../probe/processes.mjs";

const mostSeconds = { left: 3, lost: 2 };
/** From the first sample on disk. They are spread over the recording's cycle of writing. */
const delaysMs = [700, 1100, 1500, 1900];
const patienceMs = 30_000;

/** A dead process holds its card until its last thread is gone, and stays listed until someone collects it. */
const isAlive = (pid) => !/^$|State:\tZ.*Threads:\t1\n/s.test(textOf(pid, "status"));

async function waitUntil(holds) {
  const deadline = performance.now() + patienceMs;
  while (!holds()) {
    if (performance.now() > deadline) throw new Error(`Waited in vain for ${holds}`);
    await sleep(10);
  }
}

async function killOnce(built, device, delayMs) {
  const directory = mkdtempSync(join(tmpdir(), "burnwatch-kill-"));
  const recording = join(directory, "recording.jsonl");
  const lines = () => (existsSync(recording) ? readFileSync(recording, "utf8").split("\n").slice(0, -1) : []);
  const flags = ["--workload", "gemm-fp32=1h", "--out", directory, "--listen", "127.0.0.1:0", "--no-history"];
  const command = spawn(process.execPath, [built, "run", "--device", device, ...flags], { stdio: "ignore" });
  try {
    await waitUntil(() => lines().some((line) => JSON.parse(line).type === "sample"));
    await sleep(delayMs);
    const children = childrenOf(command.pid);
    const killedAt = Date.now();
    command.kill("SIGKILL");
    await waitUntil(() => !children.some(isAlive));
    const left = (Date.now() - killedAt) / 1000;

    const events = lines().map((line) => JSON.parse(line));
    const lost = (killedAt - Date.parse(events[0].startedAt)) / 1000 - events.at(-1).t;
    const { stdout } = spawnSync(process.execPath, [built, "report", directory], { encoding: "utf8" });
    return { children: children.length, left, lost: Number(lost.toFixed(3)), told: stdout.includes("cut off") };
  } finally {
    command.kill("SIGKILL");
    rmSync(directory, { recursive: true });
  }
}

export async function kill(built, device) {
  const tries = [];
  for (const delayMs of delaysMs) tries.push(await killOnce(built, device, delayMs));
  console.table(tries);
  const [left, lost] = ["left", "lost"].map((name) => Math.max(...tries.map((each) => each[name])));
  return {
    [`The last child left after ${left} s, of at most ${mostSeconds.left}`]:
      left <= mostSeconds.left && tries.every(({ children }) => children > 0),
    [`The recording lost ${lost} s, of at most ${mostSeconds.lost}`]: lost <= mostSeconds.lost,
    "Each report says that the run was cut off": tries.every(({ told }) => told),
  };
}

import { spawn, spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { anyPort, eventsIn, startOf } from "./support/command.ts";
import { benchmark, checks, describeCard, publish, required, scratch } from "./support/figures.ts";
import { childrenOf, textOf } from "./support/processes.ts";

const { device } = benchmark(
  "Kills a run with SIGKILL at several moments, and times what it leaves behind. Needs Linux.",
)
  .option("--device <card>", "the card to load, or cpu", "0")
  .parse()
  .opts<{ device: string }>();

const mostSeconds = { left: 3, lost: 2 };
/** From the first sample on disk. They are spread over the recording's cycle of writing. */
const delaysMs = [700, 1100, 1500, 1900];
const patienceMs = 30_000;

/** A dead process holds its card until its last thread is gone, and stays listed until someone collects it. */
const isAlive = (pid: number) => !/^$|State:\tZ.*Threads:\t1\n/s.test(textOf(pid, "status"));

async function waitUntil(holds: () => boolean) {
  const deadline = performance.now() + patienceMs;
  while (!holds()) {
    if (performance.now() > deadline) throw new Error(`Waited in vain for ${holds}`);
    await sleep(10);
  }
}

async function killOnce(delayMs: number) {
  const directory = scratch();
  const flags = ["--workload", "gemm-fp32=1h", "--out", directory, ...anyPort, "--no-history"];
  const command = spawn("burnwatch", ["run", "--device", device, ...flags], { stdio: ["ignore", "ignore", "inherit"] });
  try {
    await waitUntil(() => eventsIn(directory).some(({ type }) => type === "sample"));
    await sleep(delayMs);
    const children = childrenOf(Number(command.pid));
    const killedAt = Date.now();
    command.kill("SIGKILL");
    await waitUntil(() => !children.some(isAlive));
    const left = (Date.now() - killedAt) / 1000;

    const events = eventsIn(directory);
    const lost = killedAt / 1000 - startOf(events) - Number(events.at(-1)?.t);
    const { stdout } = spawnSync("burnwatch", ["report", directory], { encoding: "utf8" });
    const card = events.find((event) => event.type === "header")?.plan.cards[0];
    return { card, children: children.length, left, lost, told: stdout.includes("cut off") };
  } finally {
    command.kill("SIGKILL");
  }
}

const tries: Awaited<ReturnType<typeof killOnce>>[] = [];
for (const delayMs of delaysMs) tries.push(await killOnce(delayMs));
const most = (name: "left" | "lost") => Math.max(...tries.map((each) => each[name]));
publish(describeCard(required(tries[0]?.card, "a card")), [
  checks([
    [
      `The last worker was gone within ${most("left").toFixed(2)} s`,
      most("left") <= mostSeconds.left && tries.every(({ children }) => children > 0),
    ],
    [`The recording lost at most ${most("lost").toFixed(2)} s`, most("lost") <= mostSeconds.lost],
    ["Each report says that the run was cut off", tries.every(({ told }) => told)],
  ]),
]);

// A real run on one device. Each step meets the crowd in every second round, and neighbouring steps in different ones,
// so that every round has as much of it and warming up favours neither side.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { childrenOf, textOf } from "../probe/processes.mjs";
import { startCrowd } from "./crowd.mjs";
import { seriesAt } from "./series.mjs";

const leastRateRatio = 0.99;
/** From the end of the first round to that of the last. The crowd's garbage alone moves the parent by up to 70 MB. */
const mostGrowth = { "parent MB": 80, "worker MB": 50, "sampler MB": 15, "card MB": 16, series: 0 };

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const residentMegabytes = (pid) => Math.round((Number(/VmRSS:\s+(\d+)/.exec(textOf(pid, "status"))?.[1]) * 1024) / 1e6);

function hostMemory(parent) {
  const child = (name) => childrenOf(parent).find((pid) => textOf(pid, "cmdline").includes(`${name}.js`));
  const pids = { "parent MB": parent, "worker MB": child("worker"), "sampler MB": child("sampler") };
  return Object.fromEntries(Object.entries(pids).map(([name, pid]) => [name, residentMegabytes(pid)]));
}

/** The events of a recording as they are written, until the command has ended. */
async function* follow(path, command) {
  const file = await open(path);
  let partial = "";
  for (let ended = false; !ended; await sleep(200)) {
    ended = command.exitCode !== null || command.signalCode !== null;
    const lines = (partial + (await file.readFile("utf8"))).split("\n");
    partial = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
  await file.close();
}

function addressOf(command) {
  return new Promise((resolve, reject) => {
    createInterface(command.stderr).on("line", (line) => {
      console.error(line);
      const url = /(http:\S+)\/metrics/.exec(line)?.[1];
      if (url) resolve(url);
    });
    command.on("error", reject).on("exit", () => reject(new Error("The run ended before it served metrics.")));
  });
}

/** Gives each turn of a step: its work after warm-up, and the memory and series 2 s into that. */
async function watch(command, directory, counts) {
  const url = await addressOf(command);
  const turns = [];
  let dismiss;
  let snapshot;
  for await (const event of follow(join(directory, "recording.jsonl"), command)) {
    const turn = turns.at(-1);
    if (event.type === "sensors") snapshot = event;
    if (event.type === "work-ended") dismiss = dismiss?.();
    if (event.type === "work-started") {
      const { step, work, uuid } = event;
      const earlier = turns.filter((each) => each.step === step);
      const crowded = !(earlier.at(-1) ?? turn)?.crowded;
      const name = [work.workload, work.variant].filter(Boolean).join(":");
      turns.push({ step, name, uuid, round: earlier.length + 1, crowded, amount: 0, seconds: 0 });
      if (crowded) dismiss = startCrowd(url, counts);
    }
    if (event.type !== "sample" || event.warmUp) continue;
    turn.amount += event.amount;
    turn.seconds += event.wallSeconds;
    if (turn.use || turn.seconds < 2) continue;
    const used = snapshot?.cards.find(({ identity }) => identity.uuid === turn.uuid)?.readings.memoryBytes?.used;
    turn.use = { ...hostMemory(command.pid), ...(used && { "card MB": Math.round(used / 1e6) }) };
    // In a crowd the answer takes a second, and the next step must not wait for it.
    seriesAt(url).then((series) => Object.assign(turn, { series }), console.error);
  }
  dismiss?.();
  return turns;
}

/** By work: its rate by the wall clock in the crowd, over that without. */
function rateRatios(turns) {
  const ratios = [...new Set(turns.map(({ name }) => name))].map((name) => {
    const [crowded, alone] = [true, false].map((side) => {
      const own = turns.filter((turn) => turn.name === name && turn.crowded === side);
      return sum(own.map(({ amount }) => amount)) / sum(own.map(({ seconds }) => seconds));
    });
    return [name, Number((crowded / alone).toFixed(4))];
  });
  return Object.fromEntries(ratios.filter(([, ratio]) => Number.isFinite(ratio)));
}

export async function soak([program, ...args]) {
  const directory = mkdtempSync(join(tmpdir(), "burnwatch-soak-"));
  // The crowd hears late that the last step has ended, and must not find the server gone by then.
  const flags = ["--out", directory, "--listen", "127.0.0.1:0", "--linger", "3s", "--no-history"];
  const command = spawn(program, [...args, ...flags], { stdio: ["ignore", "pipe", "pipe"] });
  const counts = { answered: 0, failed: 0 };
  try {
    const [turns, printed] = await Promise.all([watch(command, directory, counts), text(command.stdout)]);
    const { verdict, cards } = JSON.parse(readFileSync(join(directory, "report.json"), "utf8"));
    const total = (key) => sum(cards.flatMap(({ results }) => results.map((result) => result[key])));
    // The run's last turn may be over before it is looked at.
    const measured = turns.filter(({ use, series }) => use?.["worker MB"] && series);
    const lastStep = Math.max(...measured.filter(({ round }) => round === 2).map(({ step }) => step));
    const ends = measured.filter(({ step }) => step === lastStep);
    const rounds = ends.map(({ use, series }) => ({ ...use, series: series.length }));
    const added = ends.at(-1)?.series.filter((each) => !ends[0].series.includes(each)) ?? [];
    const ratios = rateRatios(turns);
    const median = Object.values(ratios).sort((a, b) => a - b)[Math.floor((Object.keys(ratios).length - 1) / 2)];
    console.log(printed);
    console.table(Object.fromEntries(rounds.map((use, index) => [`Round ${index + 1}`, use])));
    console.table(ratios);
    for (const series of added) console.log(`Added since the first round: ${series}`);

    const growths = Object.keys(rounds[0] ?? {}).map((name) => {
      const growth = rounds.at(-1)[name] - rounds[0][name];
      return [`${name} grew by ${growth}, of at most ${mostGrowth[name]}`, growth <= mostGrowth[name]];
    });
    return {
      [`The verdict is ${verdict}`]: verdict === "pass",
      [`${total("errors")} of ${total("checks")} checks failed`]: total("errors") === 0 && total("checks") > 0,
      [`${rounds.length} rounds were measured`]: rounds.length >= 2,
      ...Object.fromEntries(growths),
      [`${counts.answered} scrapes were answered, ${counts.failed} failed`]: counts.answered > 0 && counts.failed === 0,
      [`The median rate in the crowd is ${median} of that without`]: median >= leastRateRatio,
    };
  } finally {
    if (command.kill()) await once(command, "exit");
    rmSync(directory, { recursive: true });
  }
}

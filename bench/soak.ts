// A real run on one device. Each step meets the crowd in every second round, and neighbouring steps in different ones,
// so that every round has as much of it and warming up favours neither side.
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type RecordedEvent, type SensorSnapshot, sum, workName } from "@burnwatch/contract";
import { type ScrapeCounts, startCrowd } from "./soak/crowd.ts";
import { anyPort, parseReport, seriesAt } from "./support/command.ts";
import { benchmark, checks, describeCard, publish, required, scratch, table } from "./support/figures.ts";
import { childNamed, residentMegabytes } from "./support/processes.ts";

const { processedArgs } = benchmark("Runs a soak with and without a crowd of clients. Needs Linux and an unused card.")
  .argument(
    "[flags...]",
    "the flags of `burnwatch run`, after --",
    "--device 0 --profile soak --duration 9m".split(" "),
  )
  .parse();
const runFlags: string[] = processedArgs[0];

const leastRateRatio = 0.99;
/** From the end of the first round to that of the last. The crowd's garbage alone moves the parent by up to 70 MB. */
const mostGrowth = { "Parent, MB": 80, "Worker, MB": 50, "Sampler, MB": 15, "Card, MB": 16, Series: 0 };
type Use = Partial<Record<keyof typeof mostGrowth, number>>;

/** One step in one round. */
interface Turn {
  step: number;
  name: string;
  uuid: string;
  round: number;
  crowded: boolean;
  amount: number;
  seconds: number;
  use?: Use;
  series?: string[];
}

const sizeOf = (pid?: number) => (pid === undefined ? undefined : Math.round(residentMegabytes(pid)));

const hostMemory = (parent: number): Use => ({
  "Parent, MB": sizeOf(parent),
  "Worker, MB": sizeOf(childNamed(parent, "worker")),
  "Sampler, MB": sizeOf(childNamed(parent, "sampler")),
});

/** The events of a recording as they are written, until the command has ended. */
async function* follow(path: string, command: ChildProcess): AsyncGenerator<RecordedEvent> {
  const file = await open(path);
  let partial = "";
  for (let ended = false; !ended; await sleep(200)) {
    ended = command.exitCode !== null || command.signalCode !== null;
    const lines = (partial + (await file.readFile("utf8"))).split("\n");
    partial = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
  await file.close();
}

function addressOf(command: ChildProcessWithoutNullStreams): Promise<string> {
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
async function watch(
  command: ChildProcessWithoutNullStreams,
  directory: string,
  counts: ScrapeCounts,
): Promise<Turn[]> {
  const url = await addressOf(command);
  const turns: Turn[] = [];
  let dismiss: (() => void) | undefined;
  let snapshot: SensorSnapshot | undefined;
  for await (const event of follow(join(directory, "recording.jsonl"), command)) {
    if ("job" in event) continue;
    const turn = turns.at(-1);
    if (event.type === "sensors") snapshot = event;
    if (event.type === "work-ended") {
      dismiss?.();
      dismiss = undefined;
    }
    if (event.type === "work-started") {
      const { step, work, uuid } = event;
      const earlier = turns.filter((each) => each.step === step);
      const crowded = !(earlier.at(-1) ?? turn)?.crowded;
      turns.push({ step, name: workName(work), uuid, round: earlier.length + 1, crowded, amount: 0, seconds: 0 });
      if (crowded) dismiss = startCrowd(url, counts);
    }
    if (event.type !== "sample" || event.warmUp || !turn) continue;
    turn.amount += event.amount;
    turn.seconds += event.wallSeconds;
    if (turn.use || turn.seconds < 2) continue;
    const used = snapshot?.cards.find(({ identity }) => identity.uuid === turn.uuid)?.readings.memoryBytes?.used;
    turn.use = { ...hostMemory(Number(command.pid)), ...(used && { "Card, MB": Math.round(used / 1e6) }) };
    // In a crowd the answer takes a second, and the next step must not wait for it.
    seriesAt(url).then((series) => Object.assign(turn, { series }), console.error);
  }
  dismiss?.();
  return turns;
}

/** By work: its rate by the wall clock in the crowd, over that without. */
function rateRatios(turns: Turn[]): [name: string, ratio: number][] {
  const rate = (name: string, crowded: boolean) => {
    const own = turns.filter((turn) => turn.name === name && turn.crowded === crowded);
    return sum(own.map(({ amount }) => amount)) / sum(own.map(({ seconds }) => seconds));
  };
  return [...new Set(turns.map(({ name }) => name))]
    .map((name): [string, number] => [name, rate(name, true) / rate(name, false)])
    .filter(([, ratio]) => Number.isFinite(ratio));
}

function publishSoak(turns: Turn[], counts: ScrapeCounts): void {
  const { verdict, cards } = parseReport(readFileSync(join(directory, "report.json"), "utf8"));
  const total = (key: "checks" | "errors") => sum(cards.flatMap(({ results }) => results.map((result) => result[key])));
  // The run's last turn may be over before it is looked at.
  const measured = turns.filter(({ use, series }) => use?.["Worker, MB"] && series);
  const lastStep = Math.max(...measured.filter(({ round }) => round === 2).map(({ step }) => step));
  const ends = measured.filter(({ step }) => step === lastStep);
  const rounds = ends.map(({ use, series }): Use => ({ ...use, Series: series?.length }));
  for (const series of ends.at(-1)?.series ?? []) {
    if (!ends[0]?.series?.includes(series)) console.log(`Added since the first round: ${series}`);
  }
  const ratios = rateRatios(turns).sort(([, first], [, second]) => first - second);
  const median = Number(ratios[Math.floor((ratios.length - 1) / 2)]?.[1]);
  const sizes = Object.keys(rounds[0] ?? {}) as (keyof Use)[];

  publish(`${describeCard(required(cards[0], "a card"))}, in a host with ${availableParallelism()} cores`, [
    table(
      ["", ...sizes],
      rounds.map((use, index) => [`The last step of round ${index + 1}`, ...sizes.map((name) => use[name] ?? "")]),
    ),
    checks([
      [`The verdict is \`${verdict}\``, verdict === "pass"],
      [`${total("errors")} of ${total("checks")} checks failed`, total("errors") === 0 && total("checks") > 0],
      [`${rounds.length} rounds were measured`, rounds.length >= 2],
      ...sizes.map((name): [string, boolean] => {
        const growth = Number(rounds.at(-1)?.[name]) - Number(rounds[0]?.[name]);
        return [`${name}: grew by ${growth}, of at most ${mostGrowth[name]}`, growth <= mostGrowth[name]];
      }),
      [
        `${counts.answered} scrapes were answered, and ${counts.failed} failed`,
        counts.answered > 0 && counts.failed === 0,
      ],
      [`The median step ran at ${median.toFixed(3)} of its rate without the crowd`, median >= leastRateRatio],
    ]),
    `By step, the rates in the crowd were: ${ratios.map(([name, ratio]) => `\`${name}\` ${ratio.toFixed(3)}`).join(", ")}.`,
  ]);
}

const directory = scratch();
// The crowd hears late that the last step has ended, and must not find the server gone by then.
const command = spawn("burnwatch", [
  "run",
  ...runFlags,
  "--out",
  directory,
  ...anyPort,
  "--linger",
  "3s",
  "--no-history",
]);
try {
  const counts = { answered: 0, failed: 0 };
  const [turns, printed] = await Promise.all([watch(command, directory, counts), text(command.stdout)]);
  console.log(printed);
  publishSoak(turns, counts);
} finally {
  if (command.kill()) await once(command, "exit");
}

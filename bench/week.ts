// An endless soak of simulated cards, through the real runner, judge, recording and exporter, stopped after a week.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { ExporterState, startServer } from "@burnwatch/exporter";
import { makePlan, RunFiles, replayRecording } from "@burnwatch/runner";
import { h100 } from "../packages/simulator/src/models.ts";
import { soundCards, withFault } from "../packages/simulator/src/scenarios.ts";
import { simulate } from "../packages/simulator/src/simulate.ts";
import { seriesAt } from "./support/command.ts";
import { benchmark, checks, positive, publish, required, scratch, table, thisHost } from "./support/figures.ts";

const { cards } = benchmark("Soaks simulated cards for a week of virtual time, and watches memory, series and disk.")
  .option("--cards <count>", "how many cards to simulate", positive, 4)
  .parse()
  .opts<{ cards: number }>();

const daySeconds = 86_400;
const days = 7;
/** The last card is sound until then, so that the recording is full before it has anything to keep. */
const faults = { spell: { from: 4.5 * daySeconds, seconds: 300, share: 0.5 }, wrongFrom: 5.5 * daySeconds };
/** The recording's limit, with its checkpoints, and three segments. */
const mostDiskMegabytes = 210 + 3 * 6 * cards;

const megabytes = (bytes: number) => Number((bytes / 1e6).toFixed(1));
const asSaved = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
const sizeOf = (directory: string) =>
  readdirSync(directory).reduce((bytes, name) => bytes + statSync(join(directory, name)).size, 0);

async function liveBytes() {
  setFlagsFromString("--expose-gc");
  // Buffers are freed some time after the collection that finds them.
  for (let pass = 0; pass < 3; pass++) await sleep(100).then(() => runInNewContext("gc")());
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

const directory = scratch();
const journal = new RunFiles(directory);
const state = new ExporterState("week");
const server = await startServer(state, { host: "127.0.0.1", port: 0, onError: console.error });
const rows: { memory: number; series: number; disk: number }[] = [];

async function pace(t: number): Promise<void> {
  await journal.flush();
  // Each day ends just before a segment does, when the disk holds most.
  if ((t + 60) % daySeconds !== 0) return;
  const series = (await seriesAt(server.url)).length;
  const [memory, disk] = [megabytes(await liveBytes()), megabytes(sizeOf(directory))];
  console.log(`Day ${rows.length + 1}: ${memory} MB of live memory, ${series} series, ${disk} MB on disk`);
  if (rows.push({ memory, series, disk }) === days) run.stop();
}

const run = simulate({
  scenario: (random) => withFault(soundCards(cards, h100, random), cards - 1, faults),
  seed: 1,
  plan: makePlan({ mode: "burn", cards: [], profile: "soak" }),
  version: "week",
  journal,
  judgementSeconds: 60,
  pace: (t) => (t % 60 === 0 ? pace(t) : undefined),
  onEvent: (event) => state.apply(event),
});
const report = await run.report;
server.close();
const replayed = await replayRecording(directory);
const outcomes = report.cards.map(({ verdict, findings }) => [verdict, ...findings.map(({ kind }) => kind)].join());
const first = required(rows[0], "a whole day");

publish(thisHost(), [
  table(
    ["Day", ...rows.map((_, index) => index + 1)],
    [
      ["Live memory of the parent, MB", ...rows.map(({ memory }) => memory.toFixed(1))],
      ["Series", ...rows.map(({ series }) => series)],
      ["Disk, MB", ...rows.map(({ disk }) => Math.round(disk))],
    ],
  ),
  checks([
    ["Memory stays within 10% of the first day's", rows.every(({ memory }) => memory <= 1.1 * first.memory)],
    ["No series is added after the first day", rows.every(({ series }) => series <= first.series)],
    [`The disk holds under ${mostDiskMegabytes} MB`, rows.every(({ disk }) => disk < mostDiskMegabytes)],
    ["The sound cards pass", outcomes.slice(0, -1).every((outcome) => outcome === "pass")],
    ["The faulty card's slow spell and wrong results are found", outcomes.at(-1) === "fail,wrong-results,slow"],
    ["The recording replays to the same report", isDeepStrictEqual(asSaved(replayed), asSaved(report))],
  ]),
]);

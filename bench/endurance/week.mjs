// An endless soak of simulated cards, through the real runner, judge, recording and exporter, stopped after a week.
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { bundle } from "../../scripts/bundle.mjs";
import { root } from "../../scripts/project.mjs";
import { seriesAt } from "./series.mjs";

const daySeconds = 86_400;
const days = 7;
/** The last card is sound until then, so that the recording is full before it has anything to keep. */
const faults = { spell: { from: 4.5 * daySeconds, seconds: 300, share: 0.5 }, wrongFrom: 5.5 * daySeconds };
/** The recording's limit, with its checkpoints, and three segments. */
const mostDiskMegabytes = (cards) => 210 + 3 * 6 * cards;

const megabytes = (bytes) => Number((bytes / 1e6).toFixed(1));
const asSaved = (value) => JSON.parse(JSON.stringify(value));
const sizeOf = (directory) =>
  readdirSync(directory).reduce((bytes, name) => bytes + statSync(join(directory, name)).size, 0);

async function liveBytes() {
  setFlagsFromString("--expose-gc");
  // Buffers are freed some time after the collection that finds them.
  for (let pass = 0; pass < 3; pass++) await sleep(100).then(() => runInNewContext("gc")());
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

export async function week(cards) {
  const built = `${root}/node_modules/.cache/bench-endurance`;
  await bundle({ parts: "bench/endurance/week-parts.ts" }, built);
  const parts = await import(pathToFileURL(`${built}/parts.js`));
  const directory = mkdtempSync(join(tmpdir(), "burnwatch-week-"));
  const journal = new parts.RunFiles(directory);
  const state = new parts.ExporterState("week");
  const server = await parts.startServer(state, { host: "127.0.0.1", port: 0, onError: console.error });
  const rows = [];

  async function pace(t) {
    await journal.flush();
    // Each day ends just before a segment does, when the disk holds most.
    if ((t + 60) % daySeconds !== 0) return;
    const series = (await seriesAt(server.url)).length;
    const row = {
      day: rows.length + 1,
      memory: megabytes(await liveBytes()),
      series,
      disk: megabytes(sizeOf(directory)),
    };
    console.log(`Day ${row.day}: ${row.memory} MB of live memory, ${row.series} series, ${row.disk} MB on disk`);
    if (rows.push(row) === days) run.stop();
  }

  const run = parts.simulate({
    scenario: (random) => parts.withFault(parts.soundCards(cards, parts.h100, random), cards - 1, faults),
    seed: 1,
    plan: parts.makePlan({ mode: "burn", cards: [], profile: "soak" }),
    version: "week",
    journal,
    judgementSeconds: 60,
    pace: (t) => (t % 60 === 0 ? pace(t) : undefined),
    onEvent: (event) => state.apply(event),
  });
  try {
    const report = await run.report;
    const replayed = await parts.replayRecording(directory);
    const outcomes = report.cards.map(({ verdict, findings }) => [verdict, ...findings.map(({ kind }) => kind)].join());
    const [first] = rows;
    return {
      "Memory stays within 10% of the first day's": rows.every(({ memory }) => memory <= 1.1 * first.memory),
      "No series is added after the first day": rows.every(({ series }) => series <= first.series),
      [`The disk holds under ${mostDiskMegabytes(cards)} MB`]: rows.every(
        ({ disk }) => disk < mostDiskMegabytes(cards),
      ),
      "The sound cards pass": outcomes.slice(0, -1).every((outcome) => outcome === "pass"),
      "The faulty card's slow spell and wrong results are found": outcomes.at(-1) === "fail,wrong-results,slow",
      "The recording replays to the same report": isDeepStrictEqual(asSaved(replayed), asSaved(report)),
    };
  } finally {
    server.close();
    rmSync(directory, { recursive: true });
  }
}

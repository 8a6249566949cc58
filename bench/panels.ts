import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { median } from "@burnwatch/contract";
import type { Dashboard } from "@grafana/grafana-foundation-sdk/dashboard";
import { dashboards } from "../dashboards/src/boards/index.ts";
import { backfill } from "../dashboards/test/backfill.ts";
import { answersOf, optionsOf, panelsOf, queryVariablesOf, type View } from "../dashboards/test/grafana.ts";
import { testEnvironment } from "../scripts/test-tools.mjs";
import { startPrometheus } from "../test-support/prometheus.ts";
import { end, fleet, oneCardOverWeeks, scrapeSeconds, uuidOf } from "./panels/fleet.ts";
import { benchmark, held, publish, required, scratch, table, thisHost } from "./support/figures.ts";

const { data } = benchmark(
  "Times every panel's queries on 1,000 made-up cards. Installs the system tests' tools, for their Prometheus.",
)
  .option("--data <folder>", "keep the backfilled data here, for another run")
  .parse()
  .opts<{ data?: string }>();

const targetSeconds = 1;
const repeats = 5;
const secondsIn: Record<string, number> = { m: 60, h: 3600, d: 86_400 };

/** The seconds that a dashboard shows when it opens. */
function spanOf({ time }: Dashboard): number {
  const [, count, unit = ""] = /^now-(\d+)(\w)$/.exec(time?.from ?? "") ?? [];
  return Number(count) * required(secondsIn[unit], "a dashboard's opening range");
}

Object.assign(process.env, testEnvironment());
const folder = data ?? scratch();
if (!existsSync(join(folder, "data"))) {
  console.log("Backfilling, which takes a few minutes and 3 GB of disk.");
  mkdirSync(folder, { recursive: true });
  backfill(folder, fleet(), scrapeSeconds);
  backfill(folder, oneCardOverWeeks(), scrapeSeconds);
}

/** The median time of asking, and how many series or choices the answer has. */
async function timed(name: string, ask: () => Promise<unknown[]>) {
  const times = [];
  let series = 0;
  for (let repeat = 0; repeat < repeats; repeat++) {
    const began = performance.now();
    series = (await ask()).length;
    times.push((performance.now() - began) / 1000);
  }
  return { name, seconds: Number(median(times)), series };
}

const prometheus = await startPrometheus(folder, {});
try {
  const rows = [];
  for (const [name, dashboard] of Object.entries(dashboards)) {
    const view: View = {
      from: end - spanOf(dashboard),
      to: end,
      scrapeSeconds,
      variables: name === "card" ? { card: uuidOf(0) } : {},
    };
    const timings = [];
    for (const variable of queryVariablesOf(dashboard)) {
      timings.push(await timed(`$${variable.name}`, () => optionsOf(prometheus, variable, view)));
    }
    for (const panel of panelsOf(dashboard)) {
      const ask = async () => (await answersOf(prometheus, panel, view)).flatMap(({ series }) => series);
      timings.push(await timed(`${panel.title}`, ask));
    }
    console.table(timings);
    const slowest = timings.reduce((first, second) => (second.seconds > first.seconds ? second : first));
    const empty = timings.filter(({ series }) => series === 0).map(({ name }) => name);
    const seconds = held(slowest.seconds.toFixed(2), slowest.seconds < targetSeconds);
    rows.push([dashboard.title ?? name, slowest.name, seconds, held(empty.join(", ") || "None", empty.length === 0)]);
  }
  const { version } = await prometheus.api<{ version: string }>("status/buildinfo");
  publish(`${thisHost()}, with Prometheus ${version}`, [
    table(["Dashboard", "Slowest panel", "Seconds", "Empty panels"], rows),
  ]);
} finally {
  await prometheus.stop();
}

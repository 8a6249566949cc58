// Times every panel's queries on 1,000 made-up cards in a real Prometheus, and exits with 1 if one takes a second.
// Usage: node bench/panels.mjs [FOLDER]. A folder keeps the backfilled data, for another run or for rendering.
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { importTypeScript } from "../scripts/import-typescript.mjs";
import { testEnvironment } from "../scripts/test-tools.mjs";
import { end, fleet, oneCardOverWeeks, scrapeSeconds, uuidOf } from "./panels/fleet.mjs";
import { spanOf } from "./panels/span.mjs";

const targetSeconds = 1;
const repeats = 5;

Object.assign(process.env, testEnvironment());
const { median } = await importTypeScript("packages/contract/src/statistics.ts");
const { dashboards } = await importTypeScript("dashboards/src/boards/index.ts");
const { backfill } = await importTypeScript("dashboards/test/backfill.ts");
const { answersOf, optionsOf, panelsOf, queryVariablesOf } = await importTypeScript("dashboards/test/grafana.ts");
const { startPrometheus } = await importTypeScript("test-support/prometheus.ts");

const keptFolder = process.argv[2];
const folder = keptFolder ?? mkdtempSync(join(tmpdir(), "burnwatch-panels-"));
if (!existsSync(join(folder, "data"))) {
  console.log("Backfilling, which takes a few minutes and 3 GB of disk.");
  mkdirSync(folder, { recursive: true });
  backfill(folder, fleet(), scrapeSeconds);
  backfill(folder, oneCardOverWeeks(), scrapeSeconds);
}

/** The median time of asking, and how many series or choices the answer has. */
async function timed(name, ask) {
  const times = [];
  let answer;
  for (let repeat = 0; repeat < repeats; repeat++) {
    const began = performance.now();
    answer = await ask();
    times.push((performance.now() - began) / 1000);
  }
  return { name, seconds: Number(median(times).toFixed(3)), series: answer.length };
}

const prometheus = await startPrometheus(folder, {});
const rows = [];
try {
  for (const [name, dashboard] of Object.entries(dashboards)) {
    const variables = name === "card" ? { card: uuidOf(0) } : {};
    const view = { from: end - spanOf(dashboard), to: end, scrapeSeconds, variables };
    for (const variable of queryVariablesOf(dashboard)) {
      rows.push(await timed(`${name}: $${variable.name}`, () => optionsOf(prometheus, variable, view)));
    }
    for (const panel of panelsOf(dashboard)) {
      const ask = async () => (await answersOf(prometheus, panel, view)).flatMap(({ series }) => series);
      rows.push(await timed(`${name}: ${panel.title}`, ask));
    }
  }
} finally {
  await prometheus.stop();
  if (!keptFolder) rmSync(folder, { recursive: true });
}

console.table(rows);
console.log(`${cpus().length} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
const missed = rows.filter(({ seconds, series }) => seconds >= targetSeconds || series === 0);
for (const { name } of missed) console.log(`Slow or empty: ${name}`);
process.exitCode = missed.length > 0 ? 1 : 0;

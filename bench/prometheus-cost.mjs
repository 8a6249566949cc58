// Measures series for each card, and what a simulated fleet costs Prometheus. Needs Linux, cc and a build.
// Usage: node bench/prometheus-cost.mjs [CARDS] [SECONDS]
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { importTypeScript } from "../scripts/import-typescript.mjs";
import { root } from "../scripts/project.mjs";
import { testEnvironment } from "../scripts/test-tools.mjs";
import { cardsInHost, recordedSeconds, recordHosts, scrapeSeconds } from "./prometheus-cost/hosts.mjs";

const hosts = Math.ceil(Number(process.argv[2] ?? 1000) / cardsInHost);
const scrapedSeconds = Number(process.argv[3] ?? 180);

Object.assign(process.env, testEnvironment());
const { startPrometheus } = await importTypeScript("test-support/prometheus.ts");
const { backfill } = await importTypeScript("dashboards/test/backfill.ts");
const { sum } = await importTypeScript("packages/contract/src/statistics.ts");

async function inFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "burnwatch-cost-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The highest resident memory of a Prometheus that scrapes every host and evaluates the rules. */
async function residentBytes(folder, scrapes) {
  const lastScrapes = scrapes.slice(-Math.ceil(scrapedSeconds / scrapeSeconds));
  const bodies = lastScrapes.map((scrape) => [...scrape].map((pair) => `${pair.join(" ")}\n`).join(""));
  let turn = 0;
  const server = createServer(({ url }, response) => {
    const body = bodies[turn].replaceAll("HOST", url.slice(1).padStart(8, "0"));
    response.setHeader("content-type", "text/plain").end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const targets = Array.from({ length: hosts }, (_, index) => ({
    targets: [`127.0.0.1:${server.address().port}`],
    labels: { instance: `node-${index}:9480`, __metrics_path__: `/${index}` },
  }));
  const prometheus = await startPrometheus(folder, {
    global: { scrape_interval: `${scrapeSeconds}s` },
    scrape_configs: [{ job_name: "burnwatch", static_configs: targets }],
    rule_files: [join(root, "dashboards/generated/prometheus/rules.yml")],
  });
  try {
    let highest = 0;
    for (turn of bodies.keys()) {
      await sleep(scrapeSeconds * 1000);
      const own = await (await fetch(`${prometheus.url}/metrics`)).text();
      highest = Math.max(highest, Number(/^process_resident_memory_bytes (\S+)/m.exec(own)[1]));
    }
    const [cards] = await prometheus.values("count(count by (uuid) (burnwatch_gpu_up))");
    if (cards !== hosts * cardsInHost) throw new Error(`Prometheus saw ${cards} cards.`);
    return highest;
  } finally {
    await prometheus.stop();
  }
}

/** The size of one host's two hours as a block, with its index. */
function blockBytes(folder, scrapes) {
  const stretches = [...new Set(scrapes.flatMap((scrape) => [...scrape.keys()]))].map((series) => {
    const pairs = [...series.matchAll(/(\w+)="([^"]*)"/g)].map(([, label, value]) => [label, value]);
    return {
      metric: { name: series.split("{")[0] },
      labels: { job: "burnwatch", instance: "node-0:9480", ...Object.fromEntries(pairs) },
      from: 0,
      to: recordedSeconds - scrapeSeconds,
      valueAt: (time) => scrapes[time / scrapeSeconds]?.get(series),
    };
  });
  backfill(folder, stretches, scrapeSeconds);
  const files = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)));
  return sum(files.filter((file) => file.isFile()).map(({ size }) => size));
}

const gigabytes = (bytes) => Number((bytes / 1e9).toFixed(2));

const rows = {};
for (const [kind, scrapes] of Object.entries(await recordHosts())) {
  const block = await inFolder((folder) => blockBytes(folder, scrapes));
  rows[kind] = {
    "series a card": Math.round(scrapes.at(-1).size / cardsInHost),
    "memory (GB)": gigabytes(await inFolder((folder) => residentBytes(folder, scrapes))),
    "disk a day (GB)": gigabytes((block * hosts * 86_400) / recordedSeconds),
  };
}
console.table(rows);
console.log(`${hosts * cardsInHost} simulated cards, scraped every ${scrapeSeconds} s for ${scrapedSeconds} s.`);

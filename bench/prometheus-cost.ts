import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "@burnwatch/contract";
import { backfill } from "../dashboards/test/backfill.ts";
import { root } from "../scripts/project.mjs";
import { testEnvironment } from "../scripts/test-tools.mjs";
import { startPrometheus } from "../test-support/prometheus.ts";
import { cardsInHost, recordedSeconds, recordHosts, type Scrape, scrapeSeconds } from "./prometheus-cost/hosts.ts";
import { benchmark, held, positive, publish, range, scratch, table, thisHost } from "./support/figures.ts";

const options = benchmark(
  "Measures what a simulated fleet costs Prometheus. Needs Linux and cc, and installs the system tests' tools, for their Prometheus.",
)
  .option("--cards <count>", "the size of the fleet", positive, 1000)
  .option("--seconds <time>", "how long Prometheus scrapes each kind of host", positive, 180)
  .parse()
  .opts<{ cards: number; seconds: number }>();

const hosts = Math.ceil(options.cards / cardsInHost);
const mostRuleSeconds = 1;

/** The highest resident memory and the slowest rule of a Prometheus that scrapes every host. */
async function scrapeFleet(scrapes: Scrape[]) {
  const lastScrapes = scrapes.slice(-Math.ceil(options.seconds / scrapeSeconds));
  const bodies = lastScrapes.map((scrape) => [...scrape].map((pair) => `${pair.join(" ")}\n`).join(""));
  let turn = 0;
  const server = createServer(({ url = "" }, response) => {
    const body = bodies[turn]?.replaceAll("HOST", url.slice(1).padStart(8, "0"));
    response.setHeader("content-type", "text/plain").end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const targets = range(hosts).map((index) => ({
    targets: [`127.0.0.1:${(server.address() as AddressInfo).port}`],
    labels: { instance: `node-${index}:9480`, __metrics_path__: `/${index}` },
  }));
  const prometheus = await startPrometheus(scratch(), {
    global: { scrape_interval: `${scrapeSeconds}s` },
    scrape_configs: [{ job_name: "burnwatch", static_configs: targets }],
    rule_files: [join(root, "dashboards/generated/prometheus/rules.yml")],
  });
  try {
    let [residentBytes, ruleSeconds] = [0, 0];
    for (turn of bodies.keys()) {
      await sleep(scrapeSeconds * 1000);
      const own = await (await fetch(`${prometheus.url}/metrics`)).text();
      residentBytes = Math.max(residentBytes, Number(/^process_resident_memory_bytes (\S+)/m.exec(own)?.[1]));
      const { groups } = await prometheus.api<{ groups: { rules: { evaluationTime: number }[] }[] }>("rules");
      ruleSeconds = Math.max(ruleSeconds, ...groups.flatMap(({ rules }) => rules.map((rule) => rule.evaluationTime)));
    }
    const [cards] = await prometheus.values("count(count by (uuid) (burnwatch_gpu_up))");
    if (cards !== hosts * cardsInHost) throw new Error(`Prometheus saw ${cards} cards.`);
    const { version } = await prometheus.api<{ version: string }>("status/buildinfo");
    return { residentBytes, ruleSeconds, version };
  } finally {
    await prometheus.stop();
  }
}

/** The size of one host's two hours as a block, with its index. */
function blockBytes(scrapes: Scrape[]): number {
  const folder = scratch();
  const stretches = [...new Set(scrapes.flatMap((scrape) => [...scrape.keys()]))].map((series) => {
    const pairs = [...series.matchAll(/(\w+)="([^"]*)"/g)].map(([, label, value]) => [label, value]);
    return {
      metric: { name: series.replace(/\{.*/, "") },
      labels: { job: "burnwatch", instance: "node-0:9480", ...Object.fromEntries(pairs) },
      from: 0,
      to: recordedSeconds - scrapeSeconds,
      valueAt(time: number) {
        const value = scrapes[time / scrapeSeconds]?.get(series);
        return value === undefined ? undefined : Number(value);
      },
    };
  });
  backfill(folder, stretches, scrapeSeconds);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => statSync(join(folder, name)));
  return sum(files.filter((file) => file.isFile()).map(({ size }) => size));
}

const inGigabytes = (bytes: number) => `${(bytes / 1e9).toFixed(1)} GB`;

Object.assign(process.env, testEnvironment());
const rows = [];
let prometheusVersion = "";
for (const [kind, scrapes] of Object.entries(await recordHosts())) {
  const { residentBytes, ruleSeconds, version } = await scrapeFleet(scrapes);
  prometheusVersion = version;
  rows.push([
    kind,
    Math.round(Number(scrapes.at(-1)?.size) / cardsInHost),
    inGigabytes(residentBytes),
    inGigabytes((blockBytes(scrapes) * hosts * 86_400) / recordedSeconds),
    held(`${ruleSeconds.toFixed(2)} s`, ruleSeconds < mostRuleSeconds),
  ]);
}
const fleet = `${(hosts * cardsInHost).toLocaleString("en")} cards`;
publish(`${thisHost()}, with Prometheus ${prometheusVersion}`, [
  table([fleet, "Series a card", "Memory", "Disk a day", `Slowest rule, of at most ${mostRuleSeconds} s`], rows),
]);

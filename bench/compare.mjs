// Times `burnwatch compare` on 1,000 made-up runs of eight cards, and exits with 1 if a target is missed. Needs a build.
// Usage: node bench/compare.mjs [RUNS]
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { cost, timeBurnwatch } from "./time-burnwatch.mjs";

const runs = Number(process.argv[2] ?? 1000);
const targets = { seconds: 10, megabytes: 300 };
/** About as many as a `standard` run gives a real card. A simulated one has fewer, so its own are repeated. */
const resultsOfCard = 24;
const slowEvery = 100;
const directory = mkdtempSync(join(tmpdir(), "burnwatch-compare-"));
const fleet = join(directory, "fleet");

function madeUpCard(card, number) {
  const results = Array.from({ length: resultsOfCard }, (_, index) => {
    const result = card.results[index % card.results.length];
    const share = (number % slowEvery === 0 ? 0.85 : 1) + Math.sin(number * resultsOfCard + index) / 200;
    return { ...result, workload: `${result.workload}-${index}`, sustained: result.sustained * share };
  });
  return { ...card, uuid: `SIMULATED-${number}`, serial: `SIMULATED${number}`, results };
}

function writeFleet(report) {
  for (let run = 0; run < runs; run++) {
    const hostname = `node-${run}`;
    const cards = report.cards.map((card, slot) => madeUpCard(card, run * report.cards.length + slot));
    mkdirSync(join(fleet, hostname), { recursive: true });
    const content = JSON.stringify({ ...report, host: { hostname }, cards }, null, 2);
    writeFileSync(join(fleet, hostname, "report.json"), content);
  }
}

/** Each output, and how many cards it says are slow. */
const outputs = {
  table: { flags: [], slowIn: (text) => text.match(/Across\s+these\s+runs/g)?.length },
  "--csv": { flags: ["--csv"], slowIn: (text) => new Set(text.match(/SIMULATED-\d+(?=.*Across these runs)/g)).size },
  "--json": { flags: ["--json"], slowIn: (text) => JSON.parse(text).cards.filter((card) => card.reason).length },
};

try {
  const flags = ["--instant", "--seed", "1", "--out", join(directory, "demo"), "--listen", "127.0.0.1:0", "--json"];
  const report = JSON.parse(timeBurnwatch(["demo", "healthy", ...flags]).stdout);
  writeFleet(report);
  const cards = runs * report.cards.length;
  console.log(`${runs} runs, ${cards} simulated cards, ${resultsOfCard} results each.`);
  for (const [name, { flags, slowIn }] of Object.entries(outputs)) {
    const compared = timeBurnwatch(["compare", fleet, ...flags], { status: 1 });
    const slow = slowIn(compared.stdout);
    console.log(`${name}: ${cost(compared)}, ${slow} slow cards found`);
    const isCheap = compared.seconds < targets.seconds && compared.megabytes < targets.megabytes;
    if (!isCheap || slow !== Math.ceil(cards / slowEvery)) process.exitCode = 1;
  }
  console.log(`${cpus().length} cores of ${cpus()[0].model}, load average ${loadavg()[0].toFixed(1)}.`);
} finally {
  rmSync(directory, { recursive: true, force: true });
}

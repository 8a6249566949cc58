import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Card, Report } from "@burnwatch/contract";
import { anyPort, parseReport, timeBurnwatch } from "./support/command.ts";
import { benchmark, held, positive, publish, range, required, scratch, table, thisHost } from "./support/figures.ts";

const options = benchmark("Times `burnwatch compare` on made-up runs of eight cards.")
  .option("--runs <count>", "how many runs to compare", positive, 1000)
  .option("--page <file>", "keep the page here")
  .parse()
  .opts<{ runs: number; page?: string }>();

const targets = { seconds: 10, megabytes: 300 };
/** About as many as a `standard` run gives a real card. A simulated one has fewer, so its own are repeated. */
const resultsOfCard = 24;
const slowEvery = 100;
const directory = scratch();
const fleet = join(directory, "fleet");
const page = options.page ?? join(directory, "fleet.html");

const rateFields = ["sustained", "overall", "rate", "medianRate", "burst", "delivered"];
const scaled = <Value>(value: Value, share: number): Value =>
  JSON.parse(JSON.stringify(value), (key, each) => (rateFields.includes(key) && each > 0 ? each * share : each));

/** A list that has an item for each step, repeated to the length of a `standard` run. */
const repeated = <Item, Changed>(items: Item[], change: (item: Item, index: number) => Changed) =>
  range(resultsOfCard).map((index) => change(required(items[index % items.length], "a step"), index));
const renamed = <Work extends { variant: string }>(work: Work, index: number) => ({
  ...work,
  variant: `${work.variant}${index}`,
});
const shareOf = (number: number, index: number) =>
  (number % slowEvery === 0 ? 0.85 : 1) + Math.sin(number * resultsOfCard + index) / 200;

/** Both the results and the facts behind them, since `compare` judges those again where a card may be slow. */
function madeUpRun(report: Report, run: number): Report {
  const numberOf = (slot: number) => run * report.cards.length + slot;
  const named = <Each extends Card>(card: Each, slot: number) => ({
    ...card,
    uuid: `SIMULATED-${numberOf(slot)}`,
    serial: `SIMULATED${numberOf(slot)}`,
  });
  const own = required(report.facts, "the run's facts");
  const { header } = own;
  const host = { hostname: `node-${run}` };
  const steps = repeated(own.cards[0]?.steps ?? [], ({ step }, index) =>
    renamed(required(header.plan.steps[step], "a step"), index),
  );
  const facts = {
    ...own,
    host,
    header: { ...header, plan: { ...header.plan, cards: header.plan.cards.map(named), steps } },
    cards: own.cards.map((card, slot) => ({
      ...card,
      steps: repeated(card.steps, (step, index) => ({
        ...scaled(step, shareOf(numberOf(slot), index)),
        step: index,
        work: renamed(step.work, index),
      })),
    })),
  };
  const cards = report.cards.map((card, slot) => ({
    ...named(card, slot),
    results: repeated(card.results, (result, index) => renamed(scaled(result, shareOf(numberOf(slot), index)), index)),
  }));
  return { ...report, host, cards, facts };
}

function writeFleet(report: Report): void {
  for (let run = 0; run < options.runs; run++) {
    mkdirSync(join(fleet, `node-${run}`), { recursive: true });
    writeFileSync(join(fleet, `node-${run}`, "report.json"), JSON.stringify(madeUpRun(report, run)));
  }
}

/** Each output, and how many cards it says are slow. */
const outputs: Record<string, { flags: string[]; slowIn(stdout: string): number | undefined }> = {
  Table: { flags: [], slowIn: (text) => text.match(/^(?:retest|fix the host):.* slower /gm)?.length },
  CSV: { flags: ["--csv"], slowIn: (text) => text.match(/^(?:retest|fix the host),.* slower /gm)?.length },
  Page: {
    flags: ["--html", page],
    slowIn: () =>
      readFileSync(page, "utf8").match(
        /<p><span class="badge (?:untested|warn)">[^/]*\/span> <b>[^/]*\/b>[^<]* slower /g,
      )?.length,
  },
  JSON: {
    flags: ["--json"],
    slowIn: (text) => JSON.parse(text).cards.filter((card: { reason?: string }) => card.reason).length,
  },
};

const flags = ["--instant", "--seed", "1", "--out", join(directory, "demo"), ...anyPort, "--json"];
const report = parseReport(timeBurnwatch(["demo", "healthy", ...flags]).stdout);
writeFleet(report);
const slowCards = Math.ceil((options.runs * report.cards.length) / slowEvery);
const rows = Object.entries(outputs).map(([name, { flags, slowIn }]) => {
  const { stdout, seconds, megabytes } = timeBurnwatch(["compare", fleet, ...flags], { status: 1 });
  const found = slowIn(stdout) ?? 0;
  return [
    name,
    held(`${seconds.toFixed(1)} s`, seconds < targets.seconds),
    held(`${megabytes.toFixed(0)} MB`, megabytes < targets.megabytes),
    held(found, found === slowCards),
  ];
});
const kilobytes = (file: string) => Math.round(statSync(file).size / 1000);
publish(thisHost(), [
  table(
    ["Output", "Time", "Peak memory", "Slow cards named"],
    [...rows, ["Target", `${targets.seconds} s`, `${targets.megabytes} MB`, slowCards]],
  ),
  `Each \`report.json\` takes ${kilobytes(join(fleet, "node-0/report.json"))} kB, and the page ${kilobytes(page)} kB.`,
]);

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { anyPort, parseReport } from "./support/command.ts";
import { benchmark, describeCard, held, mean, publish, required, scratch } from "./support/figures.ts";
import { cpuSeconds } from "./support/processes.ts";

const { processedArgs } = benchmark("Runs a load in turn with and without an open live page. Needs Linux.")
  .argument("[command...]", "burnwatch's command and its flags", ["run", "--duration", "30s", "--no-history"])
  .passThroughOptions()
  .parse();
const command: string[] = processedArgs[0];

const order = [false, true, true, false, false, true];
const leastRatio = 0.99;

/** Takes what a page takes. Its browser is on another machine, as when the port is forwarded. */
async function follow(url: string): Promise<number> {
  let bytes = 0;
  for await (const chunk of (await fetch(`${url}/live`)).body ?? []) bytes += chunk.length;
  return bytes;
}

async function measure(hasPage: boolean) {
  const child = spawn("burnwatch", [...command, "--json", "--out", scratch(), ...anyPort]);
  const [output, ended] = [text(child.stdout), once(child, "exit")];
  let [start, end, following] = [Number.NaN, Number.NaN, Promise.resolve(0)];
  for await (const line of createInterface(child.stderr)) {
    console.error(line);
    const url = /(http:\S+)\/metrics/.exec(line)?.[1];
    if (url) start = cpuSeconds(Number(child.pid));
    if (url && hasPage) following = follow(url);
    if (line.includes("files are in")) end = cpuSeconds(Number(child.pid));
  }
  await ended;
  const { cards, seconds } = parseReport(await output);
  const rates = cards.flatMap(({ results }) => results.flatMap(({ delivered }) => delivered ?? []));
  const kilobytesPerSecond = (await following) / 1000 / seconds;
  return { hasPage, cards, rates, cpuPercent: (100 * (end - start)) / seconds, kilobytesPerSecond };
}

const runs = [];
for (const hasPage of order) runs.push(await measure(hasPage));
const first = required(runs[0], "a run");
const rows = runs.map((run) => ({
  ...run,
  work: mean(run.rates.map((rate, index) => rate / Number(first.rates[index]))),
}));
const meanOf = (hasPage: boolean, key: "work" | "cpuPercent" | "kilobytesPerSecond") =>
  mean(rows.filter((row) => row.hasPage === hasPage).map((row) => row[key]));
const ratio = meanOf(true, "work") / meanOf(false, "work");
const works = rows.map(({ work }) => work);
const spreadPercent = 100 * (Math.max(...works) - Math.min(...works));
const cpuPercent = meanOf(true, "cpuPercent") - meanOf(false, "cpuPercent");

publish(describeCard(required(first.cards[0], "a card")), [
  `With a page open the card did ${held(ratio.toFixed(3), ratio >= leastRatio)} of the work that it did without one, and single runs differed by ${spreadPercent.toFixed(1)}%.
The page takes ${cpuPercent.toFixed(1)}% of a core and ${meanOf(true, "kilobytesPerSecond").toFixed(0)} kB/s.`,
]);

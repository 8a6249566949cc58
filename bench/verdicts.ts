import type { Card, RunFacts, Verdict } from "@burnwatch/contract";
import { FleetMedians, judge } from "@burnwatch/verdict";
import { Option } from "commander";
import { h100, t4 } from "../packages/simulator/src/models.ts";
import { Random } from "../packages/simulator/src/random.ts";
import type { CardSpec } from "../packages/simulator/src/simulated-card.ts";
import { fieldCards, siteClockRange, widestClockRange } from "../packages/simulator/src/spread.ts";
import { trial } from "../packages/simulator/src/trial.ts";
import { benchmark, held, positive, publish, range, required, table } from "./support/figures.ts";

const options = benchmark("Judges simulated cards that differ as real ones do, sound ones and faulty ones.")
  .option("--sites <count>", "how many sites of sound cards", positive, 100)
  .option("--seeds <count>", "how many runs of each fault", positive, 20)
  .addOption(new Option("--only <study>", "one of the two studies").choices(["sound", "faults"]))
  .parse()
  .opts<{ sites: number; seeds: number; only?: string }>();

const siteCards = 32;
/** Twice a real run's, which halves the cost of thousands of cards. */
const soundTickSeconds = 0.5;
const mostFailingShare = 0.001;

const hardware = "simulated cards";

interface Run {
  facts: RunFacts;
  card: Card;
}

/** Simulated cards do not affect each other, so each is run once, and its facts serve in hosts of any size. */
async function runEach(specs: CardSpec[], random: Random, tickSeconds?: number): Promise<Run[]> {
  const runs: Run[] = [];
  for (const spec of specs) {
    const { report } = await trial(() => [spec], random.below(2 ** 31), { tickSeconds });
    const facts = required(report.facts, "a run's facts");
    const card = required(facts.header.plan.cards[0], "a card");
    runs.push({ facts, card: { ...card, uuid: `SIMULATED-${runs.length}`, gpu: runs.length } });
  }
  return runs;
}

function judgeHost(runs: Run[], fleet?: FleetMedians["of"]) {
  const { facts } = required(runs[0], "a run");
  const plan = { ...facts.header.plan, cards: runs.map(({ card }) => card) };
  const header = { ...facts.header, plan, gpusFound: runs.length };
  return judge({ ...facts, header, cards: runs.flatMap((run) => run.facts.cards) }, fleet).cards;
}

/** The verdicts on one site's cards, by how they were judged. Every second site has the T4, which is always capped. */
async function siteVerdicts(site: number, rangeOf: (random: Random) => number) {
  const random = new Random(site);
  const runs = await runEach(
    fieldCards(siteCards, site % 2 ? h100 : t4, rangeOf(random), random),
    random,
    soundTickSeconds,
  );
  const inHostsOf = (size: number, fleet?: FleetMedians["of"]) =>
    range(siteCards / size).flatMap((host) => judgeHost(runs.slice(host * size, (host + 1) * size), fleet));
  const ofEight = inHostsOf(8);
  const cards = {
    Alone: inHostsOf(1),
    "In hosts of two": inHostsOf(2),
    "In hosts of eight": ofEight,
    "In a fleet of four such hosts": inHostsOf(8, new FleetMedians(ofEight).of),
  };
  return Object.entries(cards).flatMap(([how, each]) => each.map(({ verdict }) => ({ how, verdict })));
}

async function judgeSound(spread: string, sites: number, rangeOf: (random: Random) => number): Promise<string> {
  const all: { how: string; verdict: Verdict }[] = [];
  for (const site of range(sites, 1)) all.push(...(await siteVerdicts(site, rangeOf)));
  const cards = sites * siteCards;
  const rows = [...new Set(all.map(({ how }) => how))].map((how) => {
    const count = (verdict: Verdict) => all.filter((card) => card.how === how && card.verdict === verdict).length;
    const isRare = count("fail") + count("untested") < mostFailingShare * cards;
    return [
      how,
      `${((100 * count("warn")) / cards).toFixed(1)}%`,
      held(count("untested"), isRare),
      held(count("fail"), isRare),
    ];
  });
  return table([`${cards.toLocaleString("en")} sound cards ${spread}, judged`, "`warn`", "`untested`", "`fail`"], rows);
}

type Company = "alone" | "beside";
const anywhere: Company[] = ["alone", "beside"];
/** What each fault is found as, and where it must be found: on a lone card, or beside peers. */
const faults: [name: string, sign: string, mustShow: Company[], spec: (from: number) => Partial<CardSpec>][] = [
  ["Dead from the start", "lost", anywhere, () => ({ lostAt: 0 })],
  ["Lost during the run", "lost", anywhere, (from) => ({ lostAt: from })],
  ["Wrong results", "wrong-results", anywhere, (from) => ({ wrongFrom: from })],
  ["Sensors die", "unprotected", anywhere, (from) => ({ sensorOutages: { from, seconds: Infinity } })],
  ["Stalls for 0.5 s in 5", "slow", anywhere, (from) => ({ stalls: { from: from % 5, seconds: 0.5, every: 5 } })],
  ["Stalls for 2 s in 4", "slow", anywhere, (from) => ({ stalls: { from: from % 4, seconds: 2, every: 4 } })],
  ["Stalls once for 25 s", "slow", anywhere, (from) => ({ stalls: { from, seconds: 25 } })],
  ["20% slower for the last 45%", "slow", ["beside"], () => ({ spell: { from: 33, seconds: Infinity, share: 0.8 } })],
  ["6% less work per cycle", "slow", [], () => ({ efficiency: 0.94 })],
  ["12% less work per cycle", "slow", ["beside"], () => ({ efficiency: 0.88 })],
  ["10% less bandwidth", "slow", ["beside"], () => ({ bandwidth: 0.9 })],
  ["Limited to 500 of 700 W", "restricted", anywhere, () => ({ limitWatts: 500 })],
];

async function judgeFaulty(): Promise<string> {
  const caught: { fault: number; company: Company }[] = [];
  for (const seed of range(options.seeds, 1)) {
    const random = new Random(seed);
    const specs = fieldCards(faults.length + 7, h100, siteClockRange(random), random).map((card, index) => ({
      ...card,
      ...faults[index]?.[3](random.between(5, 30)),
    }));
    const runs = await runEach(specs, random);
    for (const [fault, [, sign]] of faults.entries()) {
      for (const company of anywhere) {
        const peers = company === "beside" ? runs.slice(faults.length) : [];
        const { findings, untested } = required(judgeHost([...runs.slice(fault, fault + 1), ...peers])[0], "a verdict");
        const signs: string[] = [...findings.map(({ kind }) => kind), ...untested.map(({ reason }) => reason)];
        if (signs.includes(sign)) caught.push({ fault, company });
      }
    }
  }
  const rows = faults.map(([name, sign, mustShow], fault) => [
    name,
    `\`${sign}\``,
    ...anywhere.map((company) => {
      const count = caught.filter((each) => each.fault === fault && each.company === company).length;
      return held(count, !mustShow.includes(company) || count >= 0.95 * options.seeds);
    }),
  ]);
  return table(
    ["An H100's fault", "Found as", `Alone, of ${options.seeds}`, `In a host of eight, of ${options.seeds}`],
    rows,
  );
}

if (options.only !== "faults") {
  const published = await judgeSound("with the published spread", options.sites, siteClockRange);
  const widest = await judgeSound("with the widest spread", Math.ceil(options.sites / 5), () => widestClockRange);
  publish(hardware, [published, widest], "sound");
}
if (options.only !== "sound") publish(hardware, [await judgeFaulty()], "faults");

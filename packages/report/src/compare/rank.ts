import {
  didYouMean,
  type FleetVerdict,
  medianBy,
  namesHost,
  type Recommendation,
  UsageError,
  workIdentity,
} from "@burnwatch/contract";
import { isDataCentreCard } from "@burnwatch/verdict";
import { cardLabel, perJouleOf } from "../figures.ts";
import { isTraining, type TrainingFigures, trainingFiguresOf } from "../training.ts";
import type { CardRow, Comparison, ModelRow } from "./comparison.ts";
import { rankHosts, type WallReading } from "./hosts.ts";
import { multiGpuRows } from "./multi-gpu-rates.ts";
import { gpusLeftOut, hostsWithFewerGpus, ratesLeftOut } from "./notes.ts";
import type { Price } from "./prices.ts";
import { modelKey, PriceList } from "./prices.ts";
import { fastestFirst, figuresOf, over, type Rate, RateBook, type Rates } from "./rates.ts";

export interface RankOptions {
  rankBy?: string;
  relativeTo?: string;
  prices?: Price[];
  wallReadings?: WallReading[];
}

type Entry = Recommendation & { rates: Rates };

function cardCountsByWork(entries: Entry[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { rates } of entries) for (const work of rates.keys()) counts.set(work, (counts.get(work) ?? 0) + 1);
  return counts;
}

/** What a data-centre card is bought for. */
const dataCentreWork = "gemm-bf16";

/** The work that most cards have a rate on. Of several, the first at the cards' own problem, or else a sweep's last. */
function commonest(works: string[], cardCounts: Map<string, number>): string | undefined {
  const most = Math.max(...works.map((work) => cardCounts.get(work) ?? 0));
  const tied = works.filter((work) => cardCounts.get(work) === most);
  const [firstName] = tied[0]?.split("@") ?? [];
  return tied.find((work) => !work.includes("@")) ?? tied.findLast((work) => work.startsWith(`${firstName}@`));
}

function chooseWork(entries: Entry[], cardCounts: Map<string, number>, wanted: string | undefined): string | undefined {
  const works = [...cardCounts.keys()];
  if (wanted === undefined) {
    const rated = entries.filter(({ rates }) => rates.size > 0);
    const fitting = rated.filter(({ card, rates }) => rates.has(dataCentreWork) && isDataCentreCard(card));
    return fitting.length > rated.length / 2 ? dataCentreWork : commonest(works, cardCounts);
  }
  const name = wanted.toLowerCase();
  const atProblems = works.filter((each) => each.startsWith(`${name}@`));
  const work = works.find((each) => each.toLowerCase() === name) ?? commonest(atProblems, cardCounts);
  if (work) return work;
  throw new UsageError(`--rank-by: no card has a checked rate on ${wanted}. There is: ${works.join(", ") || "none"}.`);
}

/** One card, or all of a model. */
function chooseCards(entries: Entry[], name: string): Entry[] {
  const [, host = "", index] = /^(?:(.+):)?(\d+)$/.exec(name) ?? [];
  const named = entries.filter(
    ({ run, card }) =>
      [card.uuid, card.serial].some((id) => id?.toLowerCase() === name.toLowerCase()) ||
      (String(card.gpu) === index && (host === "" || namesHost(host, run.host))),
  );
  if (named.length > 1)
    throw new UsageError(`--relative-to: ${named.length} cards are ${name}. Give HOST:INDEX, a UUID or a model.`);
  const chosen = named.length > 0 ? named : entries.filter(({ card }) => modelKey(card.model) === modelKey(name));
  if (chosen.length > 0) return chosen;
  const names = entries.flatMap(({ run, card }) => [card.model, `${run.host}:${card.gpu}`]);
  throw new UsageError(`--relative-to: no card is ${name}.${didYouMean(name, [...new Set(names)])}`);
}

function overPrevious({ card, earlier }: Entry, work: string, book: RateBook): number | undefined {
  const [latest, ...before] = [card, ...earlier.map((each) => each.card)].flatMap(
    (each) => book.of(each).get(work) ?? [],
  );
  const previous =
    latest && before.find((rate) => rate.mode === latest.mode && workIdentity(rate) === workIdentity(latest));
  return over(latest?.sustained, previous?.sustained);
}

function cardRow(entry: Entry, work: string, prices: PriceList, book: RateBook): CardRow {
  const { run, card, verdict, action, reason, cleared, earlier } = entry;
  const { gpu, kind, uuid, model, pci, serial } = card;
  const rate = entry.rates.get(work);
  return {
    host: run.host,
    gpu,
    kind,
    uuid,
    model,
    pci,
    serial,
    verdict,
    action,
    reason,
    cleared,
    runs: earlier.length + 1,
    directory: run.directory,
    implementation: rate?.implementation,
    ...(rate && figuresOf(rate, model, prices)),
    ...(rate && trainingFiguresOf(rate, [...entry.rates.values()])),
    overPrevious: overPrevious(entry, work, book),
  };
}

/** A row for each model and implementation, since only like is averaged with like. */
function modelRows(entries: Entry[], work: string, prices: PriceList): ModelRow[] {
  const groups = new Map<string, { model: string; first: Rate; rates: (Rate & Pick<TrainingFigures, "overFp32">)[] }>();
  for (const { card, rates } of entries) {
    const rate = rates.get(work);
    if (!rate) continue;
    const key = card.model + rate.implementation;
    const group = groups.get(key) ?? { model: card.model, first: rate, rates: [] };
    groups.set(key, group);
    group.rates.push(isTraining(rate) ? { ...rate, ...trainingFiguresOf(rate, [...rates.values()]) } : rate);
  }
  return [...groups.values()].map(({ model, first, rates }) => ({
    ...{ model, implementation: first.implementation, cards: rates.length },
    ...figuresOf({ ...first, sustained: medianBy(rates, ({ sustained }) => sustained) ?? 0 }, model, prices),
    perJoule: medianBy(rates, perJouleOf),
    ...trainingFiguresOf(first, []),
    overFp32: medianBy(rates, ({ overFp32 }) => overFp32),
  }));
}

function nameOf([first, ...others]: Entry[]): string | undefined {
  if (!first) return undefined;
  return others.length > 0 ? `the median ${first.card.model}` : `${first.run.host} ${cardLabel(first.card)}`;
}

/** Ranks cards and hosts on one work, and models on every work. */
export function rank(fleet: FleetVerdict, options: RankOptions): Comparison {
  const { verdict, runs, cards, hostProblems } = fleet;
  const book = new RateBook(cards);
  const entries = cards.map((recommendation) => ({ ...recommendation, rates: book.latest(recommendation) }));
  const cardCounts = cardCountsByWork(entries);
  const works = [...cardCounts.keys()];
  const rankedBy = chooseWork(entries, cardCounts, options.rankBy);
  const prices = new PriceList(options.prices ?? []);
  const chosen = options.relativeTo === undefined ? undefined : chooseCards(entries, options.relativeTo);
  const referenceOn = (work: string) =>
    chosen && { sustained: medianBy(chosen, ({ rates }) => rates.get(work)?.sustained) };

  const work = rankedBy ?? "";
  const rows = fastestFirst(
    entries.map((entry) => cardRow(entry, work, prices, book)),
    referenceOn(work),
  );
  const ranked = entries.flatMap(({ rates }) => rates.get(work) ?? []);
  const { otherProblems, unranked } = ratesLeftOut(entries, rankedBy);
  const isUnlike = new Set(ranked.map(({ mode, implementation }) => mode + implementation)).size > 1;
  return {
    format: 1,
    verdict,
    simulated: runs.some(({ report }) => report.simulated) || undefined,
    rankedBy,
    relativeTo: chosen && nameOf(chosen),
    currency: options.prices?.[0]?.currency,
    cards: rows.map((row, index) => ({ rank: row.sustained ? index + 1 : undefined, ...row })),
    models: works.flatMap((each) => fastestFirst(modelRows(entries, each, prices), referenceOn(each))),
    hosts: rankHosts(runs, { work, book, prices, readings: options.wallReadings ?? [] }),
    joint: multiGpuRows(runs),
    hostProblems,
    unranked,
    notes: [
      ...hostsWithFewerGpus(fleet),
      ...gpusLeftOut(runs),
      ...otherProblems,
      ...(isUnlike
        ? ["The ranked rates differ in implementation or mode, so they compare software as well as cards."]
        : []),
      ...prices.gaps(cards.map(({ card }) => card.model)),
    ],
  };
}

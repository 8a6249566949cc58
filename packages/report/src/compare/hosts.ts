import { boardOf, type ComparedRun, currentRuns, namesHost, UsageError, workName } from "@burnwatch/contract";
import type { HostRow } from "./comparison.ts";
import type { PriceList } from "./prices.ts";
import { fastestFirst, forTheMoney, over, type RateBook } from "./rates.ts";

export interface WallReading {
  host: string;
  watts: number;
}

/** Unknown if any part is. */
const sum = (values: (number | undefined)[]): number | undefined =>
  values.reduce((total, value) => (total === undefined || value === undefined ? undefined : total + value), 0);

interface Ranking {
  work: string;
  book: RateBook;
  prices: PriceList;
  readings: WallReading[];
}

function hostRow({ host, report }: ComparedRun, { work, book, prices, readings }: Ranking): HostRow[] {
  const working = report.cards.flatMap((card) => {
    const rate = book.of(card).get(work);
    return rate ? [{ card, rate }] : [];
  });
  const sustained = sum(working.map(({ rate }) => rate.sustained));
  const first = working[0]?.rate;
  if (!first || !sustained) return [];
  // The slices of a divided board each report the whole board's power.
  const boards = new Map(working.map(({ card, rate }) => [boardOf(card), rate.powerWatts]));
  const cardWatts = sum([...boards.values()]);
  const wallWatts = readings.findLast((reading) => namesHost(reading.host, host))?.watts;
  if (wallWatts && cardWatts && wallWatts < cardWatts) {
    throw new UsageError(
      `--wall-watts: ${host} cannot draw ${wallWatts} W, since its cards drew ${Math.round(cardWatts)} W.`,
    );
  }
  const ownPrice = prices.ofHost(host);
  const price = ownPrice ?? sum(report.cards.map(({ model }) => prices.ofModel(model)));
  const priceOf = ownPrice ? "host" : "cards";
  return [
    {
      ...{ host, cards: working.length, work: workName(first), problem: first.given, unit: first.unit, sustained },
      ...{ cardWatts, perJoule: over(sustained, cardWatts), wallWatts, perWallJoule: over(sustained, wallWatts) },
      ...forTheMoney(sustained, price, prices),
      priceOf: price ? priceOf : undefined,
    },
  ];
}

/** Each host by the cards that did the work together in its latest run of it. */
export function rankHosts(runs: ComparedRun[], ranking: Ranking): HostRow[] {
  const { work, book, readings } = ranking;
  const having = runs.filter(({ report }) => report.cards.some((card) => book.of(card).has(work)));
  const rows = currentRuns(having).flatMap((run) => hostRow(run, ranking));
  const stray = readings.find((reading) => !rows.some(({ host }) => namesHost(reading.host, host)));
  if (stray) throw new UsageError(`--wall-watts: no host named ${stray.host} ran ${work}.`);
  return fastestFirst(rows);
}

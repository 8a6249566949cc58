// Which of the cards' rates can stand beside each other.
import { type CardReport, type Recommendation, type Result, workName } from "@burnwatch/contract";
import { perJouleOf } from "../figures.ts";
import type { Figures } from "./comparison.ts";
import type { PriceList } from "./prices.ts";

/** `given` is the problem that the user or a sweep chose, where that is no card's own. */
export type Rate = Result & { sustained: number; given?: string };

/** A card's rates, by the names that `--rank-by` takes. */
export type Rates = Map<string, Rate>;

export const nameOfWork = ({ work, problem }: Partial<Figures>): string => (problem ? `${work}@${problem}` : `${work}`);

/** `crossover` has no rate. */
export const hasRate = (result: Result): result is Rate => Boolean(result.sustained) && !result.crossover;
export const isChecked = ({ checks, errors }: Result): boolean => checks > 0 && errors === 0;

/** A rate counts only if its results were checked and right. That of a given problem stands only beside equal ones. */
export class RateBook {
  readonly #ownProblems = new Set<string>();

  constructor(cards: Recommendation[]) {
    for (const { results } of cards.flatMap(({ card, earlier }) => [card, ...earlier.map((each) => each.card)])) {
      for (const result of results) {
        if (!result.givenProblem) this.#ownProblems.add(`${workName(result)}@${result.problem}`);
      }
    }
  }

  /** Of a card in these runs, the oldest first. The latest rate counts, but never a given problem's in place of its own. */
  of(...runs: CardReport[]): Rates {
    const rates: Rates = new Map();
    for (const result of runs.flatMap(({ results }) => results.filter(hasRate).filter(isChecked))) {
      const work = workName(result);
      const exact = result.givenProblem && `${work}@${result.problem}`;
      if (exact && !this.#ownProblems.has(exact)) rates.set(exact, { ...result, given: result.problem });
      else if (!exact || (rates.get(work)?.givenProblem ?? !rates.has(work))) rates.set(work, result);
    }
    return rates;
  }

  latest({ card, earlier }: Recommendation): Rates {
    return this.of(...earlier.map((each) => each.card).toReversed(), card);
  }
}

export const over = (value: number | undefined, divisor: number | undefined): number | undefined =>
  value && divisor ? value / divisor : undefined;

/** Price and rate, each over the other. A rent also gives the work itself for the money. */
export function forTheMoney(sustained: number, price: number | undefined, { rentSeconds }: PriceList) {
  const ratePerPrice = over(sustained, price);
  const workPerPrice = ratePerPrice && rentSeconds && ratePerPrice * rentSeconds;
  return { price, pricePerRate: over(price, sustained), ratePerPrice, workPerPrice };
}

export const figuresOf = (rate: Rate, model: string, prices: PriceList): Figures => ({
  work: workName(rate),
  problem: rate.given,
  unit: rate.unit,
  sustained: rate.sustained,
  perJoule: perJouleOf(rate),
  ...forTheMoney(rate.sustained, prices.ofModel(model), prices),
});

/** The fastest first, each beside the reference, or without one beside the fastest. */
export function fastestFirst<Row extends Partial<Figures>>(rows: Row[], reference?: { sustained?: number }): Row[] {
  const sorted = rows.toSorted((a, b) => (b.sustained ?? 0) - (a.sustained ?? 0));
  return sorted.map((row) => ({ ...row, relative: over(row.sustained, (reference ?? sorted[0])?.sustained) }));
}

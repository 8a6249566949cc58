import { didYouMean, namesHost } from "@burnwatch/contract";
import { modelKey, type Price } from "./prices.ts";

/** Finds the prices of models and hosts. A near name is never taken for the right one. */
export class PriceList {
  readonly #byModel: Map<string, number>;

  constructor(private readonly prices: Price[]) {
    this.#byModel = new Map(prices.map(({ name, price }) => [modelKey(name), price]));
  }

  ofModel(model: string): number | undefined {
    return this.#byModel.get(modelKey(model));
  }

  ofHost(host: string): number | undefined {
    return this.prices.find(({ name }) => namesHost(name, host))?.price;
  }

  /** A sentence for each of these models that the list leaves out. */
  gaps(models: string[]): string[] {
    const used = new Set(models.map(modelKey));
    const unused = this.prices.map(({ name }) => name).filter((name) => !used.has(modelKey(name)));
    const unpriced = this.prices.length > 0 ? [...new Set(models)].filter((model) => !this.ofModel(model)) : [];
    return unpriced.map((model) => {
      const near = unused.find((name) => modelKey(model).includes(modelKey(name)));
      const hint = near ? ` If the row "${near}" means it, give that row this name.` : didYouMean(model, unused);
      return `The price list has no "${model}".${hint}`;
    });
  }
}

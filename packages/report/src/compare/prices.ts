import { didYouMean, messageOf, namesHost, UsageError } from "@burnwatch/contract";
import { readAmounts } from "./amounts.ts";

export interface Price {
  /** A model or a host, as the file spells it. */
  name: string;
  price: number;
  currency?: string;
  /** The time that it pays for, where it is a rent. */
  rentSeconds?: number;
  /** For messages: the file and line. */
  place: string;
}

/** The parser is slow on rows of unequal length. */
const mostRows = 10_000;

/** As in `Price per hour`, `Hourly price` or `Price ($/h)`. */
const rentPeriods: [RegExp, number][] = [
  [/\b(h|hr|hour|hourly)\b/i, 3600],
  [/\b(day|daily)\b/i, 86_400],
  [/\b(mo|month|monthly)\b/i, 730 * 3600],
];

interface Row {
  record: string[];
  info: { lines: number };
}

/** The columns of a row that is the header, also with titles such as `GPU model` and `Price (EUR)`. */
function columnsIn({ record }: Row) {
  const find = (word: string) => {
    const titles = record.map((title) =>
      title
        .toLowerCase()
        .split(/[^a-z]+/)
        .filter(Boolean),
    );
    const having = titles.flatMap((words, column) => (words.includes(word) ? [column] : []));
    const exact = having.filter((column) => titles[column]?.length === 1);
    return exact.length > 0 ? exact : having;
  };
  const [models, prices] = [find("model"), find("price")];
  const [model, price] = [models[0], prices[0]];
  if (model === undefined || price === undefined || model === price) return undefined;
  const rentSeconds = rentPeriods.find(([words]) => words.test(record[price]?.replaceAll("_", " ") ?? ""))?.[1];
  return { model, price, rentSeconds, isClear: models.length === 1 && prices.length === 1 };
}

/** The rows under the header, by the delimiter that makes one. Spreadsheets choose it by their language. */
async function findTable(bytes: Buffer, path: string) {
  const { parse } = await import("csv-parse/sync");
  let reason = "has no header row with the columns model and price";
  const rowOptions = { record_delimiter: ["\r\n", "\n", "\r"], skip_empty_lines: true, to: mostRows + 1 };
  for (const delimiter of [",", ";", "\t", "|"]) {
    const options = { delimiter, bom: true, info: true, trim: true, relax_column_count: true, relax_quotes: true };
    try {
      const rows = parse(bytes, { ...options, ...rowOptions }) as unknown as Row[];
      if (rows.length > mostRows) throw new UsageError(`${path} has more than ${mostRows} rows.`);
      const start = rows.findIndex(columnsIn);
      const header = rows[start];
      const columns = header && columnsIn(header);
      if (columns) return { delimiter, columns, width: header.record.length, rows: rows.slice(start + 1) };
    } catch (error) {
      if (error instanceof UsageError) throw error;
      if (delimiter === ",") reason += `, or is not CSV: ${messageOf(error)}`;
    }
  }
  throw new UsageError(`${path} ${reason}.`);
}

/** A price such as `27,500` that lacks its quotes may fill the next column, unless that is shown to hold numbers. */
function findSplitPrice(rows: Row[], column: number): Row | undefined {
  const numbered = rows.filter(({ record }) => /^\d/.test(record[column + 1] ?? ""));
  const mayBeSplit = ({ record }: Row) =>
    /^\D*\d{1,3},\d{2,3}(\.\d+)?\D{0,4}$/.test(record.slice(column, column + 2).join());
  return numbered.every(mayBeSplit) ? numbered[0] : undefined;
}

/** Reads a price list as a spreadsheet saves it. Rows with no price, such as notes and headings, are skipped. */
export async function parsePrices(bytes: Buffer, path: string): Promise<Price[]> {
  const { delimiter, columns, width, rows } = await findTable(bytes, path);
  if (!columns.isClear) throw new UsageError(`${path} has more than one column of models or prices. Keep one of each.`);
  const cells = rows
    .filter((row) => !columnsIn(row))
    .map(({ record, info }) => ({
      name: record[columns.model] ?? "",
      text: record[columns.price] ?? "",
      place: `${path} line ${info.lines}`,
      overflows: record.slice(width).some(Boolean),
    }))
    .filter(({ name, text }) => name && !/^(n\/?a|[-–—?]?)$/i.test(text));
  const overflowing = cells.find(({ overflows }) => overflows);
  if (overflowing)
    throw new UsageError(`${overflowing.place} has more cells than the header. Quote a price that has a comma.`);
  const split = delimiter === "," && findSplitPrice(rows, columns.price);
  if (split) {
    const advice = "Quote a price that has a comma, or give this one decimals.";
    throw new UsageError(`${path} line ${split.info.lines}: the price may go on in the next cell. ${advice}`);
  }
  if (cells.length === 0) throw new UsageError(`${path} holds no prices.`);

  // Where the comma parts the cells, it is not the decimal mark.
  const { amounts, currency } = readAmounts(cells, delimiter === "," ? "." : undefined);
  return cells.map(({ name, place }, index) => ({
    name,
    place,
    price: amounts[index] ?? 0,
    currency,
    rentSeconds: columns.rentSeconds,
  }));
}

const brands = /\b(nvidia|geforce|tesla|amd|radeon|instinct|intel|simulated)\b|\((r|tm)\)/g;

/** What is left of a model's name without brand, case and punctuation. `RTX 3070` is never `RTX 3070 Ti`. */
export const modelKey = (name: string): string =>
  name
    .toLowerCase()
    .replace(brands, "")
    .replace(/[^\p{L}\p{N}]/gu, "");

function theOnly(rows: Price[]): number | undefined {
  const rival = rows.find(({ price }) => price !== rows[0]?.price);
  if (rival)
    throw new UsageError(`${rival.place}: ${rival.name} already has the price ${rows[0]?.price}. Keep one row.`);
  return rows[0]?.price;
}

/** Finds the prices of models and hosts. A near name is never taken for the right one. */
export class PriceList {
  readonly #byModel = new Map<string, number | undefined>();

  constructor(private readonly prices: Price[]) {}

  get rentSeconds(): number | undefined {
    return this.prices[0]?.rentSeconds;
  }

  ofModel(model: string): number | undefined {
    const key = modelKey(model);
    if (!this.#byModel.has(key))
      this.#byModel.set(key, theOnly(this.prices.filter(({ name }) => modelKey(name) === key)));
    return this.#byModel.get(key);
  }

  ofHost(host: string): number | undefined {
    return theOnly(this.prices.filter(({ name }) => namesHost(name, host)));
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

import { type Decision, fourDigits, rateUnitFor, type Unit } from "@burnwatch/contract";
import { cardLabel, formatPerJoule, formatPower, formatRate } from "../figures.ts";
import { summary } from "../format-report.ts";
import { plainText } from "../plain-text.ts";
import { type Column, figure, formatColumns, label } from "../table.ts";
import { type Paint, painter, verdictStyles } from "../terminal.ts";
import { trainingFigureColumns } from "../training.ts";
import { byHostName, hostTallyOf, subjectOf, tallyOf, tasksOf } from "./actions.ts";
import type { CardRow, Comparison, Figures, HostRow, ModelRow } from "./comparison.ts";
import { multiGpuColumns, multiGpuTitle } from "./multi-gpu-rates.ts";
import { nameOfWork } from "./rates.ts";

type Row = Partial<Figures>;

const percent = (ratio: number | undefined): string => (ratio === undefined ? "" : `${(ratio * 100).toFixed(1)}%`);

function pricePerUnit({ pricePerRate, unit }: Row): string {
  if (!pricePerRate || !unit) return "";
  const { name, divisor } = rateUnitFor(Number.POSITIVE_INFINITY, unit);
  return `${fourDigits(pricePerRate * divisor)} per ${name}`;
}

/** An amount of work, such as `4.470 million images` or `1.050 EFLOP`. */
function workAmount(amount: number, unit: Unit): string {
  const isCount = unit === "image/s" || unit === "token/s";
  const power = Math.max(0, Math.min(isCount ? 3 : 6, Math.floor(Math.log10(amount) / 3)));
  const prefixes = isCount ? ["", "thousand ", "million ", "billion "] : ["", ..."kMGTPE"];
  return `${fourDigits(amount / 1000 ** power)} ${prefixes[power]}${rateUnitFor(1, unit).name.replace("/s", "")}`;
}

const rateColumns = [
  figure<Row>("Sustained", ({ sustained, unit }) => (unit ? formatRate(sustained, unit) : "")),
  figure<Row>("Relative", ({ relative }) => percent(relative)),
  figure<Row>("Per joule", ({ perJoule, unit }) => (unit ? formatPerJoule(perJoule, unit) : "")),
];
const priceColumns = (currency: string | undefined) => [
  figure<Row>("Price", pricePerUnit),
  figure<Row>(currency ? `For 1 ${currency}` : "For a price of 1", ({ workPerPrice, ratePerPrice, unit }) => {
    if (!unit) return "";
    return workPerPrice ? workAmount(workPerPrice, unit) : formatRate(ratePerPrice, unit);
  }),
];
const modelColumn = label<CardRow | ModelRow>("Model", ({ model }) => model);
const countColumn = figure<HostRow | ModelRow>("Cards", ({ cards }) => String(cards));

const cardColumns: Column<CardRow>[] = [
  figure("Rank", ({ rank }) => String(rank ?? "-")),
  label("Card", (card) => `${card.host} ${cardLabel(card)}`),
  modelColumn,
  ...rateColumns,
  ...trainingFigureColumns,
  figure("Of last run", ({ overPrevious }) => percent(overPrevious)),
  label("Verdict", ({ verdict }) => verdict),
  label("Action", ({ action }) => action),
];

const modelColumns = (currency?: string): Column<ModelRow>[] => [
  label("Workload", nameOfWork),
  modelColumn,
  label("By", ({ implementation }) => implementation),
  countColumn,
  ...rateColumns,
  ...trainingFigureColumns,
  ...priceColumns(currency),
];

const hostColumns = (currency?: string): Column<HostRow>[] => [
  label("Host", ({ host }) => host),
  countColumn,
  ...rateColumns,
  figure("At the wall", ({ wallWatts }) => formatPower(wallWatts)),
  figure("Per wall joule", ({ perWallJoule, unit }) => formatPerJoule(perWallJoule, unit)),
  ...priceColumns(currency),
  label("Price of", ({ priceOf = "" }) => priceOf),
];

function table<Item extends Row & Partial<Decision>>(
  title: string,
  columns: Column<Item>[],
  items: Item[],
  paint: Paint,
) {
  const body = formatColumns(columns, items, (text, item, column) => {
    if (!item) return paint("dim", text);
    return column.title === "Verdict" && item.verdict ? paint(verdictStyles[item.verdict], text) : text;
  });
  return body && `${paint("bold", plainText(title))}\n${body}`;
}

const clearedLines = ({ cards }: Comparison): string[] =>
  cards
    .filter(({ cleared }) => cleared.length > 0)
    .sort((one, other) => byHostName(one.host, other.host) || one.gpu - other.gpu)
    .map((card) => plainText(`cleared: ${subjectOf({ ...card, cards: [card] })}. ${card.cleared.join(" ")}`));

function rankingTables(comparison: Comparison, paint: Paint): string[] {
  const { rankedBy, relativeTo = "the fastest", cards, models, hosts, currency } = comparison;
  return [
    table(rankedBy ? `Cards on ${rankedBy}, relative to ${relativeTo}` : "Cards", cardColumns, cards, paint),
    table(`Models, by the median card, relative to ${relativeTo}`, modelColumns(currency), models, paint),
    table(`Hosts on ${rankedBy}, relative to the fastest`, hostColumns(currency), hosts, paint),
    table(multiGpuTitle, multiGpuColumns, comparison.joint, paint),
    comparison.unranked.map(plainText).join("\n"),
  ];
}

/** What to do, then the rankings if they are wanted, and last the verdict. There is no final line break. */
export function formatComparison(comparison: Comparison, options: { color: boolean; rankings: boolean }): string {
  const paint = painter(options.color);
  const tasks = tasksOf(comparison).map(
    (task) =>
      `${paint(verdictStyles[task.verdict], `${task.action}:`)} ${plainText(`${subjectOf(task)}. ${task.reason}`)}`,
  );
  const closing = [
    ...comparison.notes.map(plainText),
    ...(comparison.simulated ? ["These cards are simulated. These runs test no hardware."] : []),
    [tallyOf(comparison), hostTallyOf(comparison), !options.rankings && paint("dim", "--rankings ranks the cards.")]
      .filter(Boolean)
      .join(" "),
    summary(comparison, paint),
  ];
  const blocks = [
    tasks.join("\n"),
    clearedLines(comparison).join("\n"),
    ...(options.rankings ? rankingTables(comparison, paint) : []),
    closing.join("\n"),
  ];
  return blocks.filter(Boolean).join("\n\n");
}

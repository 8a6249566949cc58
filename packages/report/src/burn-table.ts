import { type CardReport, type Result, workName } from "@burnwatch/contract";
import { overallColumn } from "./bench-tables.ts";
import { groupBy, mergeTexts } from "./card-groups.ts";
import { formatClock, formatPower, formatRate, formatShare } from "./figures.ts";
import { type Column, figure, fitting, formatColumns, label } from "./table.ts";
import type { Paint } from "./terminal.ts";

/** One step's results on cards that were judged alike. */
type Step = { card: CardReport; result: Result }[];

const merged = (column: Column<Result>): Column<Step> => ({
  ...column,
  cell: (step) =>
    mergeTexts(step.map(({ card, result }) => ({ card, text: column.cell(result) })).filter(({ text }) => text)).join(
      ", ",
    ),
});

const by = merged(label("By", ({ implementation }) => implementation));
const ofPeak = merged(figure("Of peak", ({ shareOfPeak }) => formatShare(shareOfPeak)));
const clock = merged(figure("Clock", ({ clockHertz }) => formatClock(clockHertz)));
const power = merged(figure("Power", ({ powerWatts }) => formatPower(powerWatts)));
const errors = merged(figure("Errors", ({ errors }) => (errors > 0 ? String(errors) : "")));
const columns = [
  merged(label("Workload", workName)),
  by,
  merged(figure("Sustained", ({ sustained, unit }) => formatRate(sustained, unit))),
  merged(overallColumn),
  ...[ofPeak, clock, power, errors],
];

/** A burn-in's rates. Of several cards, each figure runs from the least to the most. */
export function burnLines(cards: CardReport[], paint: Paint, width: number): string[] {
  const results = cards.flatMap((card) => card.results.map((result) => ({ card, result })));
  const steps = groupBy(results, ({ result }) => [workName(result), result.problem, result.implementation]);
  const table = formatColumns(
    fitting(columns, [by, ofPeak, power, clock], steps, width),
    steps,
    (text, step, column) => {
      if (!step) return paint("dim", text);
      return column === errors ? paint("red", text) : text;
    },
  );
  return table ? table.split("\n") : [];
}

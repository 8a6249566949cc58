// What follows the answer and the charts, once a run has ended.
import { type CardReport, isUnfinished, type Result } from "@burnwatch/contract";
import {
  checkCell,
  checksColumn,
  problemColumn,
  rateColumns,
  repeatColumns,
  sustainedColumn,
  workColumn,
} from "../bench-tables.ts";
import { cardName, onlyOf } from "../charts/legend.ts";
import { checklistRows } from "../checklist.ts";
import { formatPerJoule, perJouleOf } from "../figures.ts";
import { linkTable, type MultiGpuTable, nodeTable, scalingTable, togetherTable } from "../multi-gpu-tables.ts";
import { lastReadingsOf, readingColumns } from "../readings.ts";
import { trainingColumns, trainingRows } from "../training.ts";
import { checklistTable, hasOwnChecklist } from "./checklist.ts";
import { cardTable } from "./identity.ts";
import { type Content, html, section } from "./markup.ts";
import { notTested } from "./not-tested.ts";
import type { RunView } from "./run-view.ts";
import { type HtmlColumn, htmlTable } from "./table.ts";
import { wrongChecks, wrongResults } from "./wrong-results.ts";

/** What matters most comes first, where a phone shows it. */
const resultColumns: HtmlColumn<Result>[] = [
  workColumn,
  { ...checksColumn, cell: (result) => (result.errors > 0 ? wrongChecks(result) : checkCell(result)) },
  sustainedColumn,
  problemColumn,
  ...rateColumns.filter((column) => column.figure && column !== checksColumn && column !== sustainedColumn),
  { title: "Per joule", figure: true, cell: (result) => formatPerJoule(perJouleOf(result), result.unit) },
  { title: "By", cell: ({ implementation }) => implementation },
];

const resultsKey = html`<p class="faint">Sustained is the median rate after warm-up, Overall all work over all the time where that differs, and Burst
the rate of the first second. Time is that of one repeat. Of peak is against the rated peak, and At clock against the peak
at the clock that was read. That is left out where the reading was too low to be true.</p>`;

function cardResults(card: CardReport, view: RunView): Content {
  const tables = [
    !hasOwnChecklist(card, view) && checklistTable(checklistRows([card])),
    htmlTable(resultColumns, card.results, { classes: "results" }),
    htmlTable(trainingColumns, trainingRows(card.results)),
    htmlTable(
      repeatColumns,
      card.results.filter((result) => result.repeated),
    ),
  ];
  return tables.some(Boolean) && html`<div${onlyOf(card)}><h3>${cardName(card)}, ${card.model}</h3>${tables}</div>`;
}

function multiGpuSection<Item>({ title, columns, items, notes }: MultiGpuTable<Item>): Content {
  return items.length > 0 && section(title, htmlTable(columns, items), html`<p class="faint">${notes.join(" ")}</p>`);
}

/** Of the cards that broke down, or of all in a run that was cut off, whose host may have crashed. */
function lastReadings({ report, timeline }: RunView): Content {
  const columns: HtmlColumn<ReturnType<typeof lastReadingsOf>>[] = [
    { title: "Card", cell: ({ card, readAt }) => html`${cardName(card)} <small>${readAt && `at ${readAt}`}</small>` },
    ...readingColumns,
  ];
  const cutOff = [...timeline.cards.values()].filter(
    ({ log: { stopped, sensedAt } }) =>
      isUnfinished(report) ||
      (sensedAt !== undefined && stopped && stopped.reason !== "completed" && stopped.reason !== "interrupted"),
  );
  return htmlTable(columns, cutOff.map(lastReadingsOf), { classes: "readings last", isSteady: true });
}

/** What bears out the findings. */
export const evidence = (view: RunView): Content => [
  section("Last readings", lastReadings(view)),
  section("Wrong results", wrongResults(view)),
];

export function details(view: RunView): Content {
  const { report } = view;
  return [
    multiGpuSection(scalingTable(report)),
    multiGpuSection(linkTable(report)),
    multiGpuSection(togetherTable(report)),
    multiGpuSection(nodeTable(report)),
    section("What was not tested", notTested(view)),
    section("Cards", cardTable(report)),
    section(
      "Results",
      report.cards.some(({ results }) => results.length > 0) && resultsKey,
      report.cards.map((card) => cardResults(card, view)),
    ),
  ];
}

import type { ChartData, Panel, Series } from "../charts/chart-data.ts";
import { swatch } from "../charts/plot.ts";
import { type Html, html } from "../html/markup.ts";
import { htmlTable } from "../html/table.ts";
import { marks } from "../timeline/marks.ts";
import { formatTime, formatUtc } from "../times.ts";

function valueAt({ pieces }: Series, index: number): number | undefined {
  const piece = pieces.findLast(({ first }) => first <= index);
  return piece?.values[index - piece.first];
}

/** Each card's values at one point of `times`. `nearest` is the line under the pointer. */
export function readout(data: ChartData, index: number, chosen: string | undefined, nearest?: Series): Html {
  const t = data.times[index] ?? 0;
  const rows = data.cards
    .filter(({ id }) => chosen === undefined || id === chosen)
    .map((card) => {
      const present = data.panels.flatMap((panel) =>
        panel.series.flatMap((series) => {
          const value = series.card === card.id ? valueAt(series, index) : undefined;
          return value === undefined ? [] : { panel, step: series.step, value };
        }),
      );
      // In a long run, one point has several steps.
      const steps = present.flatMap(({ step }) => step ?? []);
      const step = steps.find((each) => each === nearest?.step) ?? steps.at(-1);
      const marked = card.marks.filter(({ from, to }) => from <= t && t <= to).map(({ mark }) => mark);
      return { card, step, marked, values: present.filter((each) => each.step === undefined || each.step === step) };
    });
  type Row = (typeof rows)[number];
  const column = (title: string, isOf: (panel: Panel) => boolean, spell: (value: number) => string | number) => ({
    title,
    figure: true,
    cell({ values }: Row) {
      const found = values.find(({ panel }) => isOf(panel));
      return found && `${spell(found.value)}${found.panel.kind === "relative" ? "" : " "}${found.panel.unit}`;
    },
  });
  const mainStep = nearest?.step ?? rows.find(({ step }) => step)?.step;
  const columns = [
    { title: "Card", cell: ({ card }: Row) => [swatch(card.colour), card.label] },
    { title: "", cell: ({ step }: Row) => step && step !== mainStep && html`<span class="wide">${step}</span>` },
    column(
      "Rate",
      ({ kind }) => kind === "rate",
      (value) => (value < 1000 ? value.toPrecision(4) : value),
    ),
    column(
      "Relative",
      ({ kind }) => kind === "relative",
      (value) => value.toFixed(1),
    ),
    ...data.panels
      .filter(({ kind }) => kind === "reading")
      .map((own) => column(own.title.replace("Temperature", "Temp"), (panel) => panel === own, Math.round)),
    {
      title: "",
      cell: ({ marked }: Row) => marked.length > 0 && marked.map((mark) => [swatch(mark), marks[mark].brief, " "]),
    },
  ];
  const table = htmlTable(columns, rows, {
    attributes: ({ card }) => card.id === nearest?.card && html` class="nearest"`,
  });
  return html`<b>${formatTime(t)}</b> ${mainStep} <small>${formatUtc(data.startedAt + t * 1000)}</small>${table}`;
}

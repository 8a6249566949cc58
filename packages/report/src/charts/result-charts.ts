import {
  type CardReport,
  type Crossover,
  type Report,
  type Result,
  traitsOf,
  type Unit,
  workName,
} from "@burnwatch/contract";
import { breakEvenSentence } from "../bench-tables.ts";
import { cardLabel, formatPerJoule, formatRate, formatShare, perJouleOf, shareAtClockOf } from "../figures.ts";
import { type Content, html, list } from "../html/markup.ts";
import { type DotChart, dotChart } from "./dot-chart.ts";
import { colourOf } from "./legend.ts";
import { drawPlot, type Line, type Point } from "./plot.ts";
import { extentOf, logScale } from "./scale.ts";

const height = 170;

const share = (subtitle: string, value: DotChart["value"]): DotChart => ({
  title: "Share of peak",
  subtitle,
  value,
  spell: formatShare,
  fullWidth: 1,
});

const perJoule = (subtitle: string, units: Unit[]): DotChart => ({
  title: "Work per joule",
  subtitle,
  value: (result) => (units.includes(result.unit) ? perJouleOf(result) : undefined),
  spell: (value, { unit }) => formatPerJoule(value, unit),
});

const everyRun = [
  share("against the rated peak", ({ shareOfPeak }) => shareOfPeak),
  share("against the peak at the clock that the card ran", shareAtClockOf),
  perJoule("arithmetic, by the card's own power", ["flop/s", "op/s"]),
  perJoule("data moved, by the card's own power", ["B/s"]),
  perJoule("training, by the card's own power", ["image/s"]),
  perJoule("training on tokens, by the card's own power", ["token/s"]),
];

const sustainedRate: Pick<DotChart, "value" | "spell"> = {
  value: ({ sustained }) => sustained,
  spell: (value, { unit }) => formatRate(value, unit),
};

const isGemm = (result: Result): boolean => traitsOf(result).kind === "gemm";

const precision: DotChart = {
  ...sustainedRate,
  title: "Precision",
  subtitle: "sustained GEMM rate in each number format",
  value: (result) => (isGemm(result) ? result.sustained : undefined),
};

/** Nothing for a work that ran on only one problem. */
function sweepChart(cards: CardReport[], name: string): Content {
  const of = (results: Result[]) => results.filter((each) => workName(each) === name && each.sustained);
  if (cards.every(({ results }) => of(results).length < 2)) return undefined;
  const rows = { of, name: ({ problem }: Result) => problem };
  return dotChart(cards, { title: `Sweep of ${name}`, subtitle: "sustained rate by problem", ...sustainedRate, rows });
}

function crossoverLines(card: CardReport, { rows, setUpSeconds }: Crossover): Line[] {
  const line = (dash: string, seconds: (row: Crossover["rows"][number]) => number): Line => ({
    pieces: [rows.map((row): Point => [row.repeats, seconds(row) * 1000]).filter((point) => Math.min(...point) > 0)],
    classes: `${colourOf(card)} ${dash}`,
  });
  return [
    line("dashed", ({ cpu }) => cpu.mean),
    line("marked", ({ transfer, compute }) => transfer.mean + compute.mean),
    line("dotted", ({ transfer, compute }) => transfer.mean + compute.mean + setUpSeconds),
  ].filter(({ pieces }) => pieces.flat().length > 0);
}

function crossoverChart(cards: CardReport[]): Content {
  const studies = cards.flatMap((card) =>
    card.results.flatMap(({ crossover }) => (crossover ? [{ card, crossover }] : [])),
  );
  const lines = studies.flatMap(({ card, crossover }) => crossoverLines(card, crossover));
  const points = lines.flatMap(({ pieces }) => pieces.flat());
  if (points.length === 0) return undefined;
  const x = logScale(...extentOf(points.map(([repeats]) => repeats)));
  const y = logScale(...extentOf(points.map(([, milliseconds]) => milliseconds)));
  const subtitle = "ms by repeats: the CPU dashed, the card solid, with its set-up dotted";
  const sentences = studies.map(({ card, crossover }) => `${cardLabel(card)}. ${breakEvenSentence(crossover)}`);
  return html`<div>${drawPlot({ title: "Crossover", subtitle, x, y, lines, height })}<div class="faint">${list(sentences)}</div></div>`;
}

function benchCharts(cards: CardReport[]): Content[] {
  const names = [...new Set(cards.flatMap(({ results }) => results.map(workName)))];
  const formats = new Set(cards.flatMap(({ results }) => results.filter(isGemm).map(workName)));
  return [
    formats.size > 1 && dotChart(cards, precision),
    ...names.map((name) => sweepChart(cards, name)),
    crossoverChart(cards),
  ];
}

/** Share of peak and work per joule, and for a benchmark its precisions, sweeps and crossover. */
export function resultCharts({ mode, cards }: Report): Content {
  const charts = [...everyRun.map((chart) => dotChart(cards, chart)), ...(mode === "bench" ? benchCharts(cards) : [])];
  return charts.some(Boolean) && html`<div class="pair">${charts}</div>`;
}

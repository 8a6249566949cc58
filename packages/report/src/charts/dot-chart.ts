import { type CardReport, median, type Result, workName } from "@burnwatch/contract";
import { cardLabel } from "../figures.ts";
import { type Content, html } from "../html/markup.ts";
import { colourOf, onlyOf } from "./legend.ts";
import { figure, percent } from "./plot.ts";
import { extentOf } from "./scale.ts";

/** One result for each work: of a sweep the largest problem, as a small one may fit a cache. `crossover` has no rate. */
function mainResults(results: Result[]): Result[] {
  const rated = results.filter(({ crossover }) => !crossover);
  return [...new Map(rated.map((result) => [workName(result), result])).values()];
}

export interface DotChart {
  title: string;
  subtitle: string;
  /** Undefined leaves the result out. */
  value(result: Result): number | undefined;
  spell(value: number, result: Result): string;
  /** The least that the full width stands for. */
  fullWidth?: number;
  /** A card's results that are shown, and what names their rows. Otherwise each work has one row. */
  rows?: { of(results: Result[]): Result[]; name(result: Result): string };
}

interface Dot {
  card: CardReport;
  result: Result;
  value: number;
}

/** `76–78%` for figures that share their unit, and otherwise both in full. */
function range(least: string, most: string): string {
  const [, digits, unit = ""] = /^([\d.]+)(.*)$/.exec(least) ?? [];
  if (least === most) return least;
  return most.replace(/^[\d.]+/, "") === unit ? `${digits}–${most}` : `${least} – ${most}`;
}

/** Rows with a dot for each card and a bar up to their median. */
export function dotChart(cards: CardReport[], chart: DotChart): Content {
  const rows = new Map<string, Dot[]>();
  const { of, name } = chart.rows ?? { of: mainResults, name: workName };
  for (const card of cards) {
    for (const result of of(card.results)) {
      const value = chart.value(result);
      if (value) rows.set(name(result), [...(rows.get(name(result)) ?? []), { card, result, value }]);
    }
  }
  const values = [...rows.values()].flat().map(({ value }) => value);
  const full = Math.max(chart.fullWidth ?? 0, extentOf(values)[1]);
  const spell = (dot: Dot | undefined) => (dot ? chart.spell(dot.value, dot.result) : "");

  const cells = [...rows].map(([name, dots]) => {
    const sorted = dots.toSorted((a, b) => a.value - b.value);
    const middle = median(dots.map(({ value }) => value)) ?? 0;
    const circles = dots.map((dot) => {
      const title = html`<title>${cardLabel(dot.card)}: ${spell(dot)}</title>`;
      return html`<circle class="${colourOf(dot.card)}"${onlyOf(dot.card)} cx="${percent(dot.value / full)}" cy="8" r="4">${title}</circle>`;
    });
    const bar = html`<line x2="100%" y1="8" y2="8"/><rect class="bar" y="2" height="12" width="${percent(middle / full)}"/>`;
    const figures = range(spell(sorted[0]), spell(sorted.at(-1)));
    return html`<span>${name}</span><svg height="16">${bar}${circles}</svg><span class="figure">${figures}</span>`;
  });
  return rows.size > 0 && figure(chart.title, chart.subtitle, html`<div class="dots">${cells}</div>`);
}

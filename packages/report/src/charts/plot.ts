// Plots are SVG in per cent of their box, so that they fit any window or paper without a script, and text keeps its size.
import { type Content, Html, html } from "../html/markup.ts";
import type { Scale } from "./scale.ts";

export type Point = [x: number, y: number];

export interface Line {
  /** Each is drawn without a break. */
  pieces: Point[][];
  classes: string;
  /** Shown under the pointer. */
  title: string;
}

export interface Plot {
  title: string;
  /** The unit, and how to read the plot. */
  subtitle: string;
  x: Scale;
  y: Scale;
  lines: Line[];
  height: number;
  behind?: Content;
  inFront?: Content;
}

/** Lines are drawn on a grid of whole numbers, which keeps the file small. */
const grid = 2000;

export const percent = (share: number): string => `${Number((share * 100).toFixed(2))}%`;

function pathOf({ pieces, classes, title }: Line, { x, y }: Plot): Html {
  const spell = (point: Point) =>
    `${Math.round(x.place(point[0]) * grid)} ${Math.round((1 - y.place(point[1])) * grid)}`;
  // A lone point needs a stroke of no length to show.
  const data = pieces.map((piece) => `M${piece.map(spell).join(" ")}${piece.length === 1 ? "h0" : ""}`);
  return html`<path class="${classes}" d="${new Html(data.join(""))}"><title>${title}</title></path>`;
}

function xTicks({ place, ticks }: Scale): Content {
  return ticks.map(({ value, label }, index) => {
    const share = place(value);
    const anchor = ["start", "middle", "end"][Number(share > 0.02) + Number(share > 0.96)];
    const at = percent(share);
    return html`<line x1="${at}" x2="${at}" y2="100%"/><text x="${at}" y="100%" dy="1.2em" text-anchor="${anchor}"${
      index % 2 === 1 && html` class="minor"`
    }>${label}</text>`;
  });
}

function yTicks({ place, ticks }: Scale): Content {
  return ticks.map(({ value, label }) => {
    const at = percent(1 - place(value));
    return html`<line x2="100%" y1="${at}" y2="${at}"/><text x="-6" y="${at}" dy=".35em" text-anchor="end">${label}</text>`;
  });
}

export const figure = (title: string, subtitle: string, content: Content): Html =>
  html`<figure><figcaption>${title} <small>${subtitle}</small></figcaption>${content}</figure>`;

export function drawPlot(plot: Plot): Html {
  const paths = plot.lines.map((line) => pathOf(line, plot));
  const lines = html`<svg viewBox="0 0 ${grid} ${grid}" preserveAspectRatio="none">${paths}</svg>`;
  const layers = [plot.behind, xTicks(plot.x), yTicks(plot.y), lines, plot.inFront];
  const svg = html`<svg height="${plot.height}" role="img" aria-label="${plot.title}">${layers}</svg>`;
  return figure(plot.title, plot.subtitle, html`<div class="plot ticked">${svg}</div>`);
}

import { cardLabel, formatTime } from "../figures.ts";
import { type Content, html } from "../html/markup.ts";
import { type CardTimeline, type Timeline, throttles } from "../timeline/timeline.ts";
import { type Span, slotCount, type Track } from "../timeline/tracks.ts";
import { seriesOf } from "./legend.ts";
import { figure, percent } from "./plot.ts";
import type { Scale } from "./scale.ts";

const laneHeight = 14;

/** From the mildest to the gravest, each with the least share of a slot that shows. The power cap flickers. */
const marks = {
  "power-cap": { name: "At the power cap, which is healthy", leastShare: 0.5 },
  heat: { name: "Throttled by heat", leastShare: 0.001 },
  brake: { name: "Power brake", leastShare: 0.001 },
  fault: { name: "Wrong result or breakdown", leastShare: 1 },
};
type Mark = keyof typeof marks;
const allMarks: Mark[] = [...throttles, "fault"];

function spansOf(track: Track, leastShare: number, { tracks, span: shown }: Timeline): Span[] {
  const spans: Span[] = [];
  let open: Span | undefined;
  for (let slot = 0; slot < slotCount; slot++) {
    const { from, to } = tracks.spanOf(slot);
    if ((track.at(slot) ?? 0) < leastShare || to <= shown.from) open = undefined;
    else if (open) open.to = Math.min(to, shown.to);
    else {
      open = { from: Math.max(from, shown.from), to: Math.min(to, shown.to) };
      spans.push(open);
    }
  }
  return spans;
}

const spansOfMark = (line: CardTimeline, mark: Mark, timeline: Timeline): Span[] =>
  spansOf(mark === "fault" ? line.faults : line.throttled[mark], marks[mark].leastShare, timeline);

function across({ from, to }: Span, x: Scale): Content {
  const width = Math.max(x.place(to) - x.place(from), 0.003);
  return html`x="${percent(x.place(from))}" width="${percent(width)}"`;
}

/** The spans in which heat or a power brake held any card back, to go behind a plot. */
export function throttleShade(timeline: Timeline, x: Scale): Content {
  const cards = [...timeline.cards.values()].map((line) => {
    const rectangles = (["heat", "brake"] as const).flatMap((mark) =>
      spansOfMark(line, mark, timeline).map((span) => html`<rect class="${mark}" ${across(span, x)} height="100%"/>`),
    );
    return rectangles.length > 0 && html`<g class="${seriesOf(line.card)}">${rectangles}</g>`;
  });
  return html`<g class="shade">${cards}</g>`;
}

/** A lane for each card that was held back or went wrong, which says when and by what. */
export function throttleLanes(timeline: Timeline, x: Scale): Content {
  const lanes = [...timeline.cards.values()]
    .map((line) => ({
      card: line.card,
      spans: allMarks.flatMap((mark) => spansOfMark(line, mark, timeline).map((span) => ({ mark, ...span }))),
    }))
    .filter(({ spans }) => spans.length > 0);
  if (lanes.length === 0) return undefined;

  const rows = lanes.map(({ card, spans }, index) => {
    const place = html`y="${index * laneHeight + 2}" height="${laneHeight - 4}"`;
    const rectangles = spans.map(({ mark, ...span }) => {
      const title = `${formatTime(span.from)} to ${formatTime(span.to)}`;
      return html`<rect class="${mark}" ${across(span, x)} ${place}><title>${title}</title></rect>`;
    });
    const label = html`<text x="-6" y="${(index + 1) * laneHeight - 3}" text-anchor="end">${cardLabel(card)}</text>`;
    return html`<g class="${seriesOf(card)}">${label}${rectangles}</g>`;
  });
  const shown = allMarks.filter((mark) => lanes.some(({ spans }) => spans.some((span) => span.mark === mark)));
  const key = shown.map((mark) => html`<span><i class="swatch ${mark}"></i>${marks[mark].name}</span>`);
  const svg = html`<svg height="${lanes.length * laneHeight}" role="img" aria-label="Throttling and faults">${rows}</svg>`;
  return figure(
    "Throttling and faults",
    "heat and power brakes are also shaded above",
    html`<div class="plot">${svg}<div class="key">${key}</div></div>`,
  );
}

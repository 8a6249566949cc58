// A timeline as plain data, from which the server and the browser draw the same charts.
import {
  type CardReport,
  type ChecklistItem,
  type Finding,
  inSeconds,
  type Report,
  type Result,
  rateUnitFor,
  type Unit,
  units,
  type Work,
  workIdentity,
  workName,
} from "@burnwatch/contract";
import { ruleOf } from "@burnwatch/verdict";
import { cardLabel, formatShare } from "../figures.ts";
import { plainText } from "../plain-text.ts";
import { allMarks, type Mark, marks } from "../timeline/marks.ts";
import { cardFactsOf, onsetOf } from "../timeline/onsets.ts";
import type { CardTimeline, Timeline } from "../timeline/timeline.ts";
import type { Span, Track, Tracks } from "../timeline/tracks.ts";
import { colourOf, idOf } from "./legend.ts";
import { extentOf } from "./scale.ts";

/** Values without a gap, from this index of `times` on. */
export interface Piece {
  first: number;
  values: number[];
}

export interface Series {
  /** The card's id. */
  card: string;
  step?: string;
  pieces: Piece[];
}

export interface Panel {
  title: string;
  unit: string;
  /** Rates are in their own unit or relative. The others are readings. */
  kind: "rate" | "relative" | "reading";
  series: Series[];
  /** The axis takes these in, and spans this much at the least, so that noise does not fill the plot. */
  including?: number[];
  leastRange?: number;
}

export interface ChartCard {
  id: string;
  label: string;
  colour: string;
  hasFinding: boolean;
  marks: (Span & { mark: Mark })[];
  /** Where each finding began, and the panel that shows it best. */
  onsets: { at: number; kind: string; summary: string; panel: string }[];
  /** Why its relative throughput is under 100%. Cards may share a text, and differ in the figure. */
  notes: { text: string; figure?: string }[];
}

export interface ChartData {
  /** In milliseconds since 1970. */
  startedAt: number;
  span: Span;
  slotSeconds: number;
  times: number[];
  /** In the order in which they first ran. */
  steps: string[];
  cards: ChartCard[];
  panels: Panel[];
}

type Slots = ReturnType<Tracks["slotsIn"]>;

/** The chips of sound cards differ by this much without a cap, so less needs no explanation. */
const notableRatio = 0.97;
const relativeTitle = "Relative throughput";
const rateTitles: Partial<Record<Unit, string>> = {
  "op/s": "Operations",
  "B/s": "Bandwidth",
  "image/s": "Training",
  "token/s": "Training on tokens",
};
const panelsByItem: Partial<Record<ChecklistItem, string>> = { cooling: "Temperature", power: "Power" };

function piecesOf(slots: Slots, valueAt: (slot: number) => number | undefined): Piece[] {
  const pieces: Piece[] = [];
  let open: Piece | undefined;
  slots.forEach(({ slot }, index) => {
    const value = valueAt(slot);
    if (value === undefined) open = undefined;
    else if (open) open.values.push(value);
    else {
      open = { first: index, values: [value] };
      pieces.push(open);
    }
  });
  return pieces;
}

/** Four digits are more than a chart shows, and keep the page small. */
function fourDigitsOf(value: number): number {
  const scale = 10 ** Math.max(0, 3 - Math.floor(Math.log10(Math.abs(value) || 1)));
  return Math.round(value * scale) / scale;
}

const divided = ({ pieces, ...series }: Series, divisor: number): Series => ({
  ...series,
  pieces: pieces.map(({ first, values }) => ({ first, values: values.map((value) => fourDigitsOf(value / divisor)) })),
});

/** A work's name, with its problem or implementation where the card ran it with several. */
function stepLabel(work: Work, { rates }: CardTimeline): string {
  const namesakes = [...rates.values()].filter((other) => workName(other.work) === workName(work));
  const telling = (["problem", "implementation"] as const).filter((key) =>
    namesakes.some((other) => other.work[key] !== work[key]),
  );
  return plainText([workName(work), ...telling.map((key) => work[key])].join(" "));
}

/** The best sustained rate that the report knows for a model and a work. A throttled rate or a mere floor is none. */
function bestRates(report: Report | undefined): (model: string, work: Work) => number | undefined {
  const best = new Map<string, number>();
  for (const card of report?.cards ?? []) {
    const steps = (report && cardFactsOf(report, card)?.steps) ?? [];
    card.results.forEach((result, index) => {
      // Work that is not meant to be steady, such as a pulsed load, would only stretch the axis.
      if (!result.speed) return;
      const { floor, ...references } = result.references ?? {};
      const { heat = 0, brake = 0 } = steps[index]?.sustained.throttled ?? {};
      const own = heat + brake < 0.5 ? (result.sustained ?? 0) : 0;
      const key = card.model + workIdentity(result);
      best.set(key, Math.max(best.get(key) ?? 0, own, ...Object.values(references)));
    });
  }
  return (model, work) => best.get(model + workIdentity(work));
}

function panelsOf(lines: CardTimeline[], slots: Slots, bestOf: ReturnType<typeof bestRates>): Panel[] {
  const seriesOf = ({ card }: CardTimeline, track: Track, step?: string): Series => ({
    card: idOf(card),
    step,
    pieces: piecesOf(slots, (slot) => track.at(slot)),
  });
  const rates = lines.flatMap((line) =>
    [...line.rates.values()]
      .filter(({ work }) => !work.crossover)
      .map(({ work, track }) => ({
        unit: work.unit,
        best: bestOf(line.card.model, work),
        series: seriesOf(line, track, stepLabel(work, line)),
      })),
  );
  const ratePanels = units.map((unit): Panel => {
    const all = rates.filter((rate) => rate.unit === unit).map(({ series }) => series);
    const most = extentOf(all.flatMap(({ pieces }) => pieces.map(({ values }) => Math.max(...values))))[1];
    const { name, divisor } = rateUnitFor(Math.max(most, 1), unit);
    const title = rateTitles[unit] ?? "Throughput";
    return { title, unit: name, kind: "rate", series: all.map((series) => divided(series, divisor)), including: [0] };
  });
  const relative = rates.flatMap(({ series, best }) => (best ? divided(series, best / 100) : []));
  const reading = (key: "clockHertz" | "temperatureCelsius" | "powerWatts", divisor = 1) => ({
    kind: "reading" as const,
    series: lines.map((line) => divided(seriesOf(line, line[key]), divisor)),
  });
  const panels: Panel[] = [
    ...ratePanels,
    { title: relativeTitle, unit: "%", kind: "relative", series: relative, including: [95, 100] },
    { title: "Clock", unit: "MHz", ...reading("clockHertz", 1e6), leastRange: 150 },
    { title: "Temperature", unit: "C", ...reading("temperatureCelsius"), leastRange: 10 },
    { title: "Power", unit: "W", ...reading("powerWatts"), including: [0] },
  ];
  return panels
    .map((panel) => ({ ...panel, series: panel.series.filter(({ pieces }) => pieces.length > 0) }))
    .filter(({ series }) => series.length > 0);
}

function marksOf(line: CardTimeline, slots: Slots): ChartCard["marks"] {
  return allMarks.flatMap((mark) =>
    piecesOf(slots, (slot) => ((line.marks[mark].at(slot) ?? 0) >= marks[mark].leastShare ? 1 : undefined)).map(
      ({ first, values }) => ({ mark, from: slots[first]?.from ?? 0, to: slots[first + values.length - 1]?.to ?? 0 }),
    ),
  );
}

/** Follows a card's name, as in "gave wrong results". */
export const summaryOf = (finding: Pick<Finding, "rule" | "kind">): string =>
  ruleOf(finding)?.summary ?? `has the finding ${finding.kind}`;

export const panelFor = (finding: Finding): string => panelsByItem[ruleOf(finding)?.item ?? "speed"] ?? relativeTitle;

function notesOn(card: CardReport, bestOf: ReturnType<typeof bestRates>): ChartCard["notes"] {
  const shareOf = (result: Result) => (result.sustained ?? 0) / (bestOf(card.model, result) ?? 0);
  const [lowest] = card.results
    .filter((result) => result.atPowerCap && shareOf(result) < notableRatio)
    .sort((one, other) => shareOf(one) - shareOf(other));
  const isSound = card.findings.every(({ kind }) => kind !== "slow" && kind !== "restricted");
  const unknown = card.results
    .filter((result) => result.speed && result.sustained && !bestOf(card.model, result))
    .map(workName);
  const { sharedSeconds } = card.coverage;
  const capped =
    "The power cap holds the clock here, and each chip reaches a clock of its own. Sound cards differ by 5 to 10%.";
  const shared = "Another process computed on the card and took a part of its time. Speed is not judged for that time.";
  const notes: (ChartCard["notes"][number] | false | undefined)[] = [
    lowest && isSound && { text: capped, figure: `${formatShare(shareOf(lowest))} on ${workName(lowest)}` },
    sharedSeconds > 0 && { text: shared, figure: `for ${inSeconds(sharedSeconds)}` },
    ...card.findings.map(
      ({ loss, message }) => loss && { text: message.replace(/^GPU \d+/, "It").replace(/(?<=\.) .*/, "") },
    ),
    unknown.length > 0 && {
      text: `${unknown.join(", ")} ran only while throttled, so there is no rate to compare with.`,
    },
  ];
  return notes.flatMap((note) =>
    note ? { text: plainText(note.text), figure: note.figure && plainText(note.figure) } : [],
  );
}

/** `whole` has the run from its start, where `shown` has only a part of it. */
export function chartDataOf(shown: Timeline, report?: Report, whole = shown): ChartData {
  const { span, tracks, startedAt } = shown;
  const slots = tracks.slotsIn(span);
  const lines = [...shown.cards.values()];
  const bestOf = bestRates(report);
  const cards = lines.map((line): ChartCard => {
    const judged = report?.cards.find(({ uuid }) => uuid === line.card.uuid);
    const onsets = judged?.findings.flatMap((finding) => {
      const onset = report && onsetOf(finding, judged, report, whole);
      return onset
        ? {
            at: onset.at,
            kind: plainText(finding.kind),
            summary: plainText(summaryOf(finding)),
            panel: panelFor(finding),
          }
        : [];
    });
    return {
      ...{ id: idOf(line.card), label: cardLabel(line.card), colour: colourOf(line.card) },
      hasFinding: Boolean(judged?.findings.length),
      marks: marksOf(line, slots),
      onsets: onsets ?? [],
      notes: judged ? notesOn(judged, bestOf) : [],
    };
  });
  const steps = [
    ...new Set(lines.flatMap((line) => [...line.rates.values()].map(({ work }) => stepLabel(work, line)))),
  ];
  const times = slots.map(({ middle }) => middle);
  return {
    startedAt,
    span,
    slotSeconds: tracks.slotSeconds,
    times,
    steps,
    cards,
    panels: panelsOf(lines, slots, bestOf),
  };
}

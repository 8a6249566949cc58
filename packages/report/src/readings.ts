import { type Conditions, isUnfinished, type Report, workName } from "@burnwatch/contract";
import { cardLabel, formatClock, formatPower, formatRate, formatTemperature, formatTime } from "./figures.ts";
import { type Column, figure, formatColumns, label } from "./table.ts";
import type { CardTimeline, Timeline } from "./timeline/timeline.ts";

export type Readings = Pick<CardTimeline, "card" | "rate" | "conditions">;

const throttleNames: Record<NonNullable<Conditions["throttle"]>, string> = {
  heat: "heat",
  brake: "power brake",
  "power-cap": "power cap",
  none: "nothing",
};

export const readingColumns: Column<Readings>[] = [
  label("Workload", ({ rate }) => (rate ? workName(rate.work) : "")),
  figure("Rate", ({ rate }) => (rate ? formatRate(rate.value, rate.work.unit) : "")),
  figure("Clock", ({ conditions }) => formatClock(conditions.clockHertz)),
  figure("Temperature", ({ conditions }) => formatTemperature(conditions.temperatureCelsius)),
  figure("Power", ({ conditions }) => formatPower(conditions.powerWatts)),
  label("Held back by", ({ conditions: { throttle } }) => (throttle ? throttleNames[throttle] : "")),
];

export const lastReadingColumns: Column<CardTimeline>[] = [
  label("Card", ({ card }) => cardLabel(card)),
  figure("Read at", ({ sensedAt }) => (sensedAt === undefined ? "" : formatTime(sensedAt))),
  ...readingColumns,
];

/** A recording that just stops may be a host that crashed, and then its last moments are the evidence. */
export const cutOffCards = (report: Report, { cards }: Timeline): CardTimeline[] =>
  isUnfinished(report) ? [...cards.values()] : [];

/** Empty unless the run was cut off. */
export function formatLastReadings(report: Report, timeline: Timeline): string {
  const table = formatColumns(lastReadingColumns, cutOffCards(report, timeline), (text) => text);
  return table && `Last readings\n${table}`;
}

import { type Conditions, isUnfinished, type Report } from "@burnwatch/contract";
import { cardLabel, formatClock, formatPower, formatRate, formatTemperature, formatTime } from "./figures.ts";
import { type Column, figure, formatColumns, label } from "./table.ts";
import type { CardLog } from "./timeline/card-log.ts";
import type { CardTimeline, Timeline } from "./timeline/timeline.ts";

/** What a card does and reads at one moment. */
export interface Readings extends Pick<CardLog, "rate" | "conditions"> {
  activity: string;
  hasLoweredLimit: boolean;
}

export const stepName = ({ step }: CardLog): string => (step ? `${step.hasBegun ? "" : "starting "}${step.name}` : "");

const throttleNames: Record<NonNullable<Conditions["throttle"]>, string> = {
  heat: "heat",
  brake: "power brake",
  "power-cap": "power cap",
  none: "nothing",
};

function throttledBy({ conditions: { throttle }, hasLoweredLimit }: Readings): string {
  return throttle === "power-cap" && hasLoweredLimit ? "lowered limit" : throttle ? throttleNames[throttle] : "";
}

export const readingColumns: Column<Readings>[] = [
  label("Step", ({ activity }) => activity),
  figure("Rate", ({ rate }) => (rate ? formatRate(rate.value, rate.work.unit) : "")),
  figure("Clock", ({ conditions }) => formatClock(conditions.clockHertz)),
  figure("Temp", ({ conditions }) => formatTemperature(conditions.temperatureCelsius)),
  figure("Power", ({ conditions }) => formatPower(conditions.powerWatts)),
  label("Held back by", throttledBy),
];

export function lastReadingsOf({ card, log, hasLoweredLimit }: CardTimeline) {
  const { rate, conditions, sensedAt, stopped } = log;
  const activity = stopped?.reason === "completed" ? "done" : stepName(log);
  return {
    card,
    activity,
    rate,
    conditions,
    hasLoweredLimit,
    readAt: sensedAt === undefined ? "" : formatTime(sensedAt),
  };
}

/** A recording that just stops may be a host that crashed, and then its last moments are the evidence. Otherwise empty. */
export function formatLastReadings(report: Report, { cards }: Timeline): string {
  const columns: Column<ReturnType<typeof lastReadingsOf>>[] = [
    label("Card", ({ card }) => cardLabel(card)),
    figure("Read at", ({ readAt }) => readAt),
    ...readingColumns,
  ];
  const table = formatColumns(columns, isUnfinished(report) ? [...cards.values()].map(lastReadingsOf) : [], String);
  return table && `Last readings\n${table}`;
}

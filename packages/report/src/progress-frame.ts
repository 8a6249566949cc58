import { allStepsOf, temperatureOf, workName } from "@burnwatch/contract";
import { cardLabel, formatClock, formatPower, formatRate, formatTemperature, formatTime } from "./figures.ts";
import { plainText } from "./plain-text.ts";
import type { CardProgress, Progress } from "./progress.ts";
import { type Column, fitting, formatColumns } from "./table.ts";
import type { Paint } from "./terminal.ts";

const longestBar = 40;
const longestModel = 28;

function activity({ work, stopped }: CardProgress): string {
  if (stopped) return stopped === "completed" ? "done" : stopped;
  return work ? workName(work) : "setting up";
}

function shortModel({ card }: CardProgress): string {
  const model = plainText(card.model);
  return model.length > longestModel ? `${model.slice(0, longestModel - 3)}...` : model;
}

const label: Column<CardProgress> = { title: "Card", cell: ({ card }) => cardLabel(card) };
const model: Column<CardProgress> = { title: "Model", cell: shortModel };
const workload: Column<CardProgress> = { title: "Workload", cell: activity };
const rate: Column<CardProgress> = {
  title: "Rate",
  figure: true,
  cell: ({ work, rate }) => (work ? formatRate(rate, work.unit) : ""),
};
const clock: Column<CardProgress> = {
  title: "Clock",
  figure: true,
  cell: ({ readings }) => formatClock(readings.clockHertz?.core),
};
const temperature: Column<CardProgress> = {
  title: "Temp",
  figure: true,
  cell: ({ readings }) => formatTemperature(temperatureOf(readings)),
};
const power: Column<CardProgress> = {
  title: "Power",
  figure: true,
  cell: ({ readings }) => formatPower(readings.powerWatts),
};
const errors: Column<CardProgress> = { title: "Errors", figure: true, cell: ({ errors }) => String(errors) };

/** `0:12 of 1:00`. */
export function timeSpent({ elapsedSeconds, plan }: Progress): string {
  const { durationSeconds } = plan;
  return formatTime(elapsedSeconds) + (durationSeconds === null ? "" : ` of ${formatTime(durationSeconds)}`);
}

/** One card's state as a line of a log. */
export function statusLine(state: CardProgress): string {
  const cells = [label, workload, rate, clock, temperature, power].map((column) => column.cell(state));
  return plainText([...cells.filter(Boolean), `errors ${state.errors}`].join("  "));
}

/** The live view's lines. They fit the terminal, since lines that wrap or scroll away cannot be redrawn. */
export function progressFrame(progress: Progress, size: { columns: number; rows: number }, paint: Paint): string[] {
  const width = size.columns - 1;
  const room = Math.max(1, size.rows - 3);
  const { cards } = progress;
  // Where not all fit, the troubled ones come first.
  const shown =
    cards.length > room
      ? cards.toSorted((a, b) => Number(isTroubled(b)) - Number(isTroubled(a))).slice(0, room - 1)
      : cards;
  const more = shown.length < cards.length ? [paint("dim", `+${cards.length - shown.length} more`)] : [];

  // Fixed widths keep the columns still from one workload to the next.
  const workWidth = Math.max("setting up".length, ...allStepsOf(progress.plan).map((step) => workName(step).length));
  const [steadyWork, steadyRate, steadyClock] = [
    steady(workload, workWidth),
    steady(rate, "999.9 TFLOP/s".length),
    steady(clock, "1000 MHz".length),
  ];
  const all = [label, model, steadyWork, steadyRate, steadyClock, temperature, power, errors];
  const columns = fitting(all, [model, steadyClock, power, steadyWork, steadyRate], shown, width);
  const plain = formatColumns(columns, shown, (text) => text).split("\n");
  const lines = plain.every(({ length }) => length <= width)
    ? formatColumns(columns, shown, (text, state) => decorate(text, state, paint)).split("\n")
    : plain.map((line) => line.slice(0, width));
  return [progressBar(progress, width, paint), ...lines, ...more];
}

const isTroubled = ({ errors, stopped }: CardProgress): boolean =>
  errors > 0 || (stopped !== undefined && stopped !== "completed" && stopped !== "interrupted");

function decorate(text: string, state: CardProgress | undefined, paint: Paint): string {
  if (!state) return paint("dim", text);
  return isTroubled(state) ? paint("red", text) : text;
}

function steady(column: Column<CardProgress>, width: number): Column<CardProgress> {
  const title = column.figure ? column.title.padStart(width) : column.title.padEnd(width);
  return { ...column, title, cell: (state) => column.cell(state) || (column === rate ? " " : "") };
}

function progressBar(progress: Progress, width: number, paint: Paint): string {
  const time = timeSpent(progress);
  const { durationSeconds } = progress.plan;
  if (durationSeconds === null) return `${time}, until Ctrl-C`.slice(0, width);
  const length = Math.min(longestBar, width - time.length - 2);
  if (length <= 0) return time.slice(0, width);
  const filled = Math.round((length * progress.elapsedSeconds) / durationSeconds);
  return `${paint("cyan", "█".repeat(filled))}${paint("dim", "░".repeat(length - filled))}  ${time}`;
}

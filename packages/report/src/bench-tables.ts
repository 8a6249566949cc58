import { type Crossover, type Result, type Timing, traitsOf, workName } from "@burnwatch/contract";
import { formatClock, formatPower, formatRate, formatShare, shareAtClockOf } from "./figures.ts";
import { plainText } from "./plain-text.ts";
import { type Column, figure, formatColumns, label } from "./table.ts";
import type { Paint } from "./terminal.ts";
import { trainingColumns, trainingRows } from "./training.ts";

const flopsPerPair = 20;

const grouped = (count: number): string => count.toLocaleString("en-US");
const percent = (ratio: number | undefined): string => (ratio === undefined ? "" : `${(ratio * 100).toFixed(2)}%`);

function milliseconds(seconds: number | undefined): string {
  if (seconds === undefined) return "";
  return `${seconds < 1e-4 ? (seconds * 1000).toPrecision(3) : (seconds * 1000).toFixed(3)} ms`;
}

type Checked = Pick<Result, "checks" | "errors">;

export function checkOutcome({ checks, errors }: Checked): "failed" | "passed" | "unchecked" {
  if (errors > 0) return "failed";
  return checks > 0 ? "passed" : "unchecked";
}

export function checkCell(result: Checked): string {
  const cells = { failed: `${result.errors} FAILED`, passed: `${result.checks} passed`, unchecked: "unchecked" };
  return cells[checkOutcome(result)];
}

export const workColumn = label<Result>("Workload", workName);
export const problemColumn = label<Result>("Problem", ({ problem }) => problem);

/** On a sound card, all work over all the time is within about 1% of the median. */
const notableRatio = 0.02;

/** Stalls show here, and not in the median beside it. */
export const overallColumn = figure<Result>("Overall", ({ overall, sustained = 0, unit }) =>
  overall !== undefined && Math.abs(overall - sustained) > notableRatio * sustained ? formatRate(overall, unit) : "",
);

export const sustainedColumn = figure<Result>("Sustained", ({ sustained, unit }) => formatRate(sustained, unit));
export const checksColumn = figure<Result>("Checks", checkCell);

export const rateColumns: Column<Result>[] = [
  workColumn,
  label("By", ({ implementation }) => implementation),
  problemColumn,
  figure("Time", ({ secondsPerRepeat }) => milliseconds(secondsPerRepeat)),
  sustainedColumn,
  overallColumn,
  figure("Burst", ({ burst, unit }) => formatRate(burst, unit)),
  figure("Of peak", ({ shareOfPeak }) => formatShare(shareOfPeak)),
  figure("At clock", (result) => formatShare(shareAtClockOf(result))),
  figure("Clock", ({ clockHertz }) => formatClock(clockHertz)),
  figure("Power", ({ powerWatts }) => formatPower(powerWatts)),
  checksColumn,
];

export const repeatColumns: Column<Result>[] = [
  workColumn,
  problemColumn,
  figure("Runs", ({ repeated }) => String(repeated?.rates.length)),
  figure("Mean", ({ repeated, unit }) => formatRate(repeated?.mean, unit)),
  figure("Median", ({ repeated, unit }) => formatRate(repeated?.median, unit)),
  figure("Deviation", ({ repeated, unit }) => formatRate(repeated?.deviation, unit)),
  figure("Spread", ({ repeated }) => percent(repeated?.spread)),
];

const timing = ({ mean, deviation }: Timing): string =>
  `${(mean * 1000).toFixed(3)} ± ${(deviation * 1000).toFixed(3)} ms`;

const crossoverColumns: Column<Crossover["rows"][number]>[] = [
  figure("Repeats", ({ repeats }) => String(repeats)),
  figure("CPU", ({ cpu }) => timing(cpu)),
  figure("Transfer", ({ transfer }) => timing(transfer)),
  figure("Compute", ({ compute }) => timing(compute)),
  figure("Speed-up", ({ speedUp }) => `${speedUp.toFixed(2)}x`),
];

export function table<Item>(columns: Column<Item>[], items: Item[], paint: Paint): string[] {
  if (items.length === 0) return [];
  const decorate = (text: string, item: Item | undefined) => {
    if (!item) return paint("dim", text);
    return text.endsWith(" FAILED") ? paint("red", text) : text;
  };
  return formatColumns(columns, items, decorate).split("\n");
}

export function breakEvenSentence({ setUpSeconds, rows, breakEven, breakEvenWithSetUp }: Crossover): string {
  const from = (repeats: number | undefined) =>
    repeats === undefined
      ? `not within ${rows.at(-1)?.repeats} repeats`
      : `at ${repeats} repeat${repeats === 1 ? "" : "s"}`;
  return `Break-even: ${from(breakEven)}. With ${milliseconds(setUpSeconds)} of set-up: ${from(breakEvenWithSetUp)}.`;
}

const crossoverLines = (crossover: Crossover, paint: Paint): string[] => [
  `crossover: ${crossover.cpu ?? "one CPU thread"}, against the card; mean and deviation of ${crossover.runs} runs`,
  ...table(crossoverColumns, crossover.rows, paint),
  breakEvenSentence(crossover),
];

/** A result in the terms that are usual for its workload. */
function inOwnTerms(result: Result, oneProblem: boolean): string[] {
  const { kind } = traitsOf(result);
  const { problem, unit, amountPerRepeat, sustained, secondsPerRepeat, amountPerUnitCycle } = result;
  if (sustained === undefined || result.crossover || kind === "training") return [];
  const time = milliseconds(secondsPerRepeat);
  const billions = (rate: number) => (rate / 1e9).toFixed(3);
  if (kind === "n-body") {
    const rates = `${billions(sustained / flopsPerPair)} billion pairs/s, ${billions(sustained)} GFLOP/s`;
    return [`nbody: ${grouped(Number(problem))} bodies in ${time}, ${rates} at ${flopsPerPair} a pair`];
  }
  const what = unit === "B/s" ? "bytes" : "operations";
  const name = `${workName(result)} ${problem}`;
  if (amountPerUnitCycle !== undefined) return [`${name}: ${amountPerUnitCycle.toFixed(1)} ${what} a cycle per SM`];
  return oneProblem ? [`${name}: ${grouped(amountPerRepeat)} ${what} in ${time}`] : [];
}

/** One card's benchmark as lines: its rates, then whatever else its workloads and options yield. */
export function benchLines(results: Result[], paint: Paint): string[] {
  const oneProblem = results.every(({ problem }) => problem === results[0]?.problem);
  const repeated = results.filter((result) => result.repeated);
  const blocks = [
    table(rateColumns, results, paint),
    results.flatMap((result) => inOwnTerms(result, oneProblem)).map(plainText),
    table(trainingColumns, trainingRows(results), paint),
    table(repeatColumns, repeated, paint),
    ...results.map(({ crossover }) => (crossover ? crossoverLines(crossover, paint) : [])),
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? [...lines, ""] : []));
}

// The two tools never read at the same moment. So the median of burnwatch's values must lie within the range of
// nvidia-smi's over the same seconds, widened by a tolerance.
import type { CardSeries } from "../support/command.ts";

type Value = CardSeries[string];
/** One tool's samples of a card, which a sample may lack. */
type Samples = (CardSeries | undefined)[];

interface Cell {
  text: string;
  /** Undefined where nvidia-smi has no counterpart. */
  agrees?: boolean;
}

export interface Column {
  title: string;
  /** By UUID and series. */
  cards: Record<string, Map<string, Cell>>;
}

/** Series that move, and by how much they may differ. All others must be equal. */
const tolerances: [RegExp, (value: number) => number][] = [
  [/^temperature_(celsius|.*headroom)/, () => 2],
  [/^clock_hertz core/, (hertz) => 0.02 * hertz],
  [/^power_watts/, (watts) => Math.max(5, 0.03 * watts)],
  // The counter is read once a second.
  [/^energy_joules_total a second/, (watts) => 0.15 * watts],
  [/^throttle_seconds_total/, (seconds) => (seconds > 0 ? 1.5 : 0)],
  [/^(utilization|fan_speed)_ratio/, () => 0.05],
  [/^memory_(total|reserved)_bytes/, () => 2 ** 20],
  [/^memory_(used|free)_bytes/, () => 16 * 2 ** 20],
];

const present = (samples: Samples, series: string) =>
  samples.map((sample) => sample?.[series]).filter((value) => value !== undefined);
const sorted = (values: Value[]) => values.toSorted((a, b) => Number(a) - Number(b));

function show(value: Value, series: string): string {
  if (typeof value !== "number") return value?.replace("NVIDIA ", "") ?? "none";
  if (series.includes("hertz")) return `${Math.round(value / 1e6)}M`;
  if (series.includes("bytes")) return `${Math.round(value / 2 ** 20)}Mi`;
  return String(Number(value.toFixed(2)));
}

function agrees(series: string, ours: Value, lowest: Value, highest: Value): boolean {
  if (typeof ours !== "number" || typeof lowest !== "number" || typeof highest !== "number") return ours === lowest;
  const tolerance = tolerances.find(([pattern]) => pattern.test(series))?.[1](highest) ?? 1e-9;
  return ours >= lowest - tolerance && ours <= highest + tolerance;
}

/** One card's cells by series, from each tool's samples. */
export function compareCard(published: Samples, expected: Samples) {
  const cells = new Map<string, Cell>();
  for (const series of new Set([...expected, ...published].flatMap((sample) => Object.keys(sample ?? {})))) {
    const [all, theirs] = [sorted(present(published, series)), sorted(present(expected, series))];
    const ours = all[Math.floor(all.length / 2)];
    if (!expected.some((sample) => sample && series in sample)) {
      cells.set(series, { text: show(ours, series) });
    } else if (ours !== undefined || theirs.length > 0) {
      const range = [...new Set([theirs[0], theirs.at(-1)].map((value) => show(value, series)))].join("..");
      const text = show(ours, series) === range ? `${range} =` : `${show(ours, series)} / ${range}`;
      cells.set(series, { text, agrees: agrees(series, ours, theirs[0], theirs.at(-1)) });
    }
  }
  return cells;
}

/** A row for each series of each card, with its cell in each column. */
export function formatTable(columns: Column[]): string {
  const heads = ["burnwatch / nvidia-smi", ...columns.map(({ title }) => title)];
  const rows = [heads];
  const showCell = (cell?: Cell) => (cell?.agrees === false ? `${cell.text} DIFFERS` : (cell?.text ?? ""));
  for (const uuid of new Set(columns.flatMap(({ cards }) => Object.keys(cards)))) {
    rows.push([uuid]);
    for (const series of new Set(columns.flatMap(({ cards }) => [...(cards[uuid]?.keys() ?? [])]))) {
      rows.push([series, ...columns.map(({ cards }) => showCell(cards[uuid]?.get(series)))]);
    }
  }
  const widths = heads.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

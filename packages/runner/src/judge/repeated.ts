import type { Repeated } from "@burnwatch/contract";
import { RunningMedian } from "./series.ts";

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** The statistics of a step's runs. One run has none. */
export function summarize(rates: number[]): Repeated | undefined {
  const middle = new RunningMedian();
  for (const rate of rates) middle.add(rate);
  const median = middle.value;
  if (median === undefined || rates.length < 2) return undefined;
  const mean = sum(rates) / rates.length;
  const deviation = Math.sqrt(sum(rates.map((rate) => (rate - mean) ** 2)) / (rates.length - 1));
  return { rates: [...rates], mean, median, deviation, spread: (Math.max(...rates) - Math.min(...rates)) / median };
}

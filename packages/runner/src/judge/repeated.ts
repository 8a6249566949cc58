import { median as medianOf, type Repeated } from "@burnwatch/contract";
import { sum } from "./series.ts";

/** The statistics of a step's runs. One run has none. */
export function summarize(rates: number[]): Repeated | undefined {
  const median = medianOf(rates);
  if (median === undefined || rates.length < 2) return undefined;
  const mean = sum(rates) / rates.length;
  const deviation = Math.sqrt(sum(rates.map((rate) => (rate - mean) ** 2)) / (rates.length - 1));
  return { rates: [...rates], mean, median, deviation, spread: (Math.max(...rates) - Math.min(...rates)) / median };
}

// How figures and sentences are spelt for people.
import type { Unit } from "./work.ts";

/** Spells a span of time for a sentence. */
export const inSeconds = (seconds: number): string => `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)} s`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Ends a driver's message as a sentence, so that another can follow it. */
export const asSentence = (text: string): string => text.trim().replace(/[^.!?]$/, "$&.");

export const inPercent = (ratio: number): string => `${(ratio * 100).toFixed(1)}%`;
export const inMegahertz = (hertz: number): string => `${Math.round(hertz / 1e6)} MHz`;
export const inCelsius = (celsius: number): string => `${Math.round(celsius)} C`;
export const inWatts = (watts: number): string => `${Math.round(watts)} W`;

const unitNames: Record<Unit, string> = {
  "flop/s": "FLOP/s",
  "op/s": "OP/s",
  "B/s": "B/s",
  "image/s": "images/s",
  "token/s": "tokens/s",
};
const prefixes = ["", "k", "M", "G", "T", "P"];
const highestPrefixes: Record<Unit, string> = { "flop/s": "T", "op/s": "T", "B/s": "G", "image/s": "", "token/s": "" };

/** The unit with the prefix that suits a rate. Bandwidth stays in GB/s and arithmetic in TFLOP/s, as on data sheets. */
export function rateUnitFor(rate: number, unit: Unit): { name: string; divisor: number } {
  const highestPrefix = prefixes.indexOf(highestPrefixes[unit]);
  const prefix = Math.max(0, Math.min(highestPrefix, Math.floor(Math.log10(rate) / 3)));
  return { name: prefixes[prefix] + unitNames[unit], divisor: 1000 ** prefix };
}

export const fourDigits = (value: number): string => (value < 999.95 ? value.toPrecision(4) : value.toFixed(0));

export function inRate(rate: number, unit: Unit): string {
  const { name, divisor } = rateUnitFor(rate, unit);
  return `${fourDigits(rate / divisor)} ${name}`;
}

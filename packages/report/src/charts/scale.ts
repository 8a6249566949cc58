export interface Tick {
  value: number;
  label: string;
}

export interface Scale {
  /** From 0 at the axis's start to 1 at its end. */
  place(value: number): number;
  ticks: Tick[];
}

const between = (from: number, to: number) => (value: number) => (value - from) / (to - from);

function multiples(step: number, from: number, to: number): number[] {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** Round ticks that take in all from `least` to `most`, in about three steps. */
export function linearScale(least: number, most: number): Scale {
  const rough = (most - least || Math.abs(most) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  const last = Math.max(Math.ceil(most / step), first + 1);
  const ticks = multiples(1, first, last).map((count) => Number((count * step).toPrecision(12)));
  return { place: between(first * step, last * step), ticks: ticks.map((value) => ({ value, label: String(value) })) };
}

/** From `least` to `most`, both above 0, with ticks at powers of ten. */
export function logScale(least: number, most: number): Scale {
  const first = Math.floor(Math.log10(least));
  const last = Math.max(Math.log10(most), first + 1);
  const ticks = multiples(Math.ceil((last - first) / 6), first, last).map((exponent) => Number(`1e${exponent}`));
  const place = between(first, last);
  return { place: (value) => place(Math.log10(value)), ticks: ticks.map((value) => ({ value, label: String(value) })) };
}

const [minute, hour, day] = [60, 3600, 86_400];
const timeSteps = [1, 2, 5, 10, 15, 30]
  .flatMap((count) => [count, count * minute])
  .concat(hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour);

export function timeScale(from: number, to: number, spell: (seconds: number) => string): Scale {
  const rough = (to - from) / 8;
  const step = Math.min(...timeSteps.filter((each) => each >= rough), day * Math.ceil(rough / day));
  return {
    place: between(from, to),
    ticks: multiples(step, from, to).map((value) => ({ value, label: spell(value) })),
  };
}

/** Evenly spaced items, of which the first, the middle and the last are named. */
export function itemScale(labels: string[]): Scale {
  const last = labels.length - 1;
  const named = [...new Set([0, Math.floor(last / 2), last])];
  return { place: between(0, last || 1), ticks: named.map((value) => ({ value, label: labels[value] ?? "" })) };
}

/** The lowest and the highest, of more values than can be spread into a call. */
export const extentOf = (values: number[]): [number, number] => [
  values.reduce((least, value) => Math.min(least, value), Number.POSITIVE_INFINITY),
  values.reduce((most, value) => Math.max(most, value), Number.NEGATIVE_INFINITY),
];

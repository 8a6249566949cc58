import type { CardReadings } from "@burnwatch/contract";

type Maybe = number | undefined;

export const times = (value: Maybe, factor: number): Maybe => (value === undefined ? undefined : value * factor);
export const over = (value: Maybe, divisor: number): Maybe => (value === undefined ? undefined : value / divisor);
export const minus = (a: Maybe, b: Maybe): Maybe => (a === undefined || b === undefined ? undefined : a - b);
export const isSet = (flag: Maybe): boolean | undefined => (flag === undefined ? undefined : flag !== 0);

/** For values where drivers write 0 to mean "unknown", such as limits. */
export const positive = (value: Maybe): Maybe => (value !== undefined && value > 0 ? value : undefined);

/** The values that are present, folded into one. */
export function combine(values: Maybe[], fold: (a: number, b: number) => number): Maybe {
  const present = values.filter((value) => value !== undefined);
  return present.length > 0 ? present.reduce((a, b) => fold(a, b)) : undefined;
}

export const sum = (values: Maybe[]): Maybe => combine(values, (a, b) => a + b);

/** Drops absent readings, and groups of readings that have no member left. */
export function compact(readings: CardReadings): CardReadings {
  const kept: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(readings)) {
    if (typeof value === "object" && !Array.isArray(value)) {
      const members = Object.entries(value).filter(([, member]) => member !== undefined);
      if (members.length > 0) kept[name] = Object.fromEntries(members);
    } else if (value !== undefined) kept[name] = value;
  }
  return kept;
}

import { type Card, inCelsius, inMegahertz, inRate, inWatts, type Result, type Unit } from "@burnwatch/contract";

export { formatTime, formatUtc } from "./times.ts";

/** A figure that is missing is blank, never 0. */
const orBlank =
  (spell: (value: number) => string) =>
  (value: number | undefined): string =>
    value === undefined ? "" : spell(value);

export const formatRate = (rate: number | undefined, unit: Unit): string =>
  rate === undefined ? "" : inRate(rate, unit);

/** Operations, bytes or images for each joule that the card draws. */
export const perJouleOf = ({ sustained, powerWatts }: Result): number | undefined =>
  sustained && powerWatts ? sustained / powerWatts : undefined;

export const formatPerJoule = (amount: number | undefined, unit: Unit): string =>
  formatRate(amount, unit).replace(/\/s$/, "/J");

export const formatClock = orBlank(inMegahertz);
export const formatTemperature = orBlank(inCelsius);
export const formatPower = orBlank(inWatts);
export const formatShare = orBlank((ratio) => `${Math.round(ratio * 100)}%`);

export const formatBytes = (bytes: number): string =>
  bytes >= 2 ** 30 ? `${(bytes / 2 ** 30).toFixed(1)} GiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** A card cannot beat its peak, so a share above it only shows that the clock was read too low. */
export const shareAtClockOf = ({ shareOfPeakAtClock: share }: Result): number | undefined =>
  share !== undefined && Math.round(share * 100) <= 100 ? share : undefined;

/** What a card is called in a line of text. Only a GPU is called one. */
export function cardLabel({ kind, gpu }: Pick<Card, "kind" | "gpu">): string {
  if (kind === "cpu") return "CPU";
  return `${kind === "gpu" ? "GPU" : "Software"} ${gpu}`;
}

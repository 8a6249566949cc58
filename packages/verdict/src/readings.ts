import { type Card, inCelsius, type Load, loads, type ReadingFacts, sum } from "@burnwatch/contract";
import { seriesOf } from "./facts/reading-facts.ts";
import type { ReadingPath } from "./facts/reading-values.ts";

/** The loads under which the card worked, on mains power. */
export const loaded: readonly Load[] = ["light", "full", "transfer"];
export const onMains: readonly Load[] = ["idle", ...loaded];

export const leastGrowthSeconds = 60;

/** One reading, under some of the loads. */
export interface Reading {
  /** Under any load. */
  first: number;
  firstAt: number;
  last: number;
  lastAt: number;
  least: number;
  most: number;
  mean: number;
  rise: number;
  /** The time for which it was read. */
  seconds: number;
  secondsWhere(matches: (value: number) => boolean): number;
}

/** What a rule may ask of a card's sensors. */
export class Readings {
  /** Many rules ask for the same reading, and so do the card's peers. */
  readonly #underAnyLoad = new Map<ReadingPath, Reading | undefined>();

  constructor(private readonly facts: ReadingFacts) {}

  /** The time spent under these loads, whether or not anything was read. */
  seconds(under: readonly Load[] = loads): number {
    return sum(under.map((load) => this.facts.seconds[load] ?? 0));
  }

  /** Undefined for what was never read under these loads. */
  of(path: ReadingPath, under?: readonly Load[]): Reading | undefined {
    if (under) return this.#read(path, under);
    if (!this.#underAnyLoad.has(path)) this.#underAnyLoad.set(path, this.#read(path, loads));
    return this.#underAnyLoad.get(path);
  }

  #read(path: ReadingPath, under: readonly Load[]): Reading | undefined {
    const series = seriesOf(this.facts, path);
    const all = under.flatMap((load) => series?.under[load] ?? []);
    if (!series || all.length === 0) return undefined;
    const spent = all.flatMap((each) => each.spent);
    const secondsWhere = (matches: (value: number) => boolean) =>
      sum(spent.map(([value, seconds]) => (matches(value) ? seconds : 0)));
    const { first, firstAt, last, lastAt } = series;
    const seconds = secondsWhere(() => true);
    return {
      first,
      firstAt,
      last,
      lastAt,
      least: Math.min(...all.map(({ least }) => least)),
      most: Math.max(...all.map(({ most }) => most)),
      mean: seconds > 0 ? sum(spent.map(([value, each]) => value * each)) / seconds : last,
      rise: sum(all.map(({ rise }) => rise)),
      seconds,
      secondsWhere,
    };
  }

  /** Whether a flag was ever set. */
  ever(path: ReadingPath): boolean {
    return (this.of(path)?.most ?? 0) > 0;
  }

  /**
   * How far a counter grew, and in what time, which counts as a minute at the least. A sum over links dips while one is
   * down, so its steps upward would count old errors again.
   */
  growth(path: ReadingPath): { count: number; seconds: number } {
    const { first = 0, most = 0, firstAt = 0, lastAt = 0 } = this.of(path) ?? {};
    return { count: most - first, seconds: Math.max(leastGrowthSeconds, lastAt - firstAt) };
  }

  /** The names that were read below a path, such as the codes in `xids`. */
  keysOf(path: ReadingPath): string[] {
    const paths = Object.keys(this.facts.values).filter((each) => each.startsWith(`${path}.`));
    return paths.map((each) => each.slice(path.length + 1));
  }
}

/** NVIDIA holds the PCIe link up under any full load. Other vendors lower it while it carries little. */
export const linkLoads = ({ vendor }: Card): readonly Load[] =>
  vendor === "nvidia" ? ["full", "transfer"] : ["transfer"];

/** Such as `71 C core, 64 C memory`. Empty where no temperature was read. */
export const peakTemperatures = (readings: Readings): string =>
  (["core", "hotspot", "memory"] as const)
    .flatMap((sensor) => {
      const celsius = readings.of(`temperatureCelsius.${sensor}`)?.most;
      return celsius === undefined ? [] : `${inCelsius(celsius)} ${sensor}`;
    })
    .join(", ");

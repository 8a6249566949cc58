/** The value at a share of the way through sorted values, between two neighbours if need be. */
export function quantile(sorted: ArrayLike<number>, share: number): number | undefined {
  const place = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below === undefined || above === undefined ? undefined : below + (above - below) * (place % 1);
}

export const median = (values: number[]): number | undefined => quantile(Float64Array.from(values).sort(), 0.5);

/** The median of a figure, among the items that have it. */
export const medianBy = <Item>(items: Item[], figure: (item: Item) => number | undefined): number | undefined =>
  median(items.map((item) => figure(item)).filter((value) => value !== undefined));

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** The deviation is that of a sample, and so needs two values. */
export function meanAndDeviation(values: number[]): { mean: number; deviation: number } {
  const mean = sum(values) / values.length;
  return { mean, deviation: Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / (values.length - 1)) };
}

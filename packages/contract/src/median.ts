/** The value at a share of the way through sorted values, between two neighbours if need be. */
export function quantile(sorted: ArrayLike<number>, share: number): number | undefined {
  const place = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below === undefined || above === undefined ? undefined : below + (above - below) * (place % 1);
}

export const median = (values: number[]): number | undefined => quantile(Float64Array.from(values).sort(), 0.5);

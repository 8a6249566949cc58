const capacity = 2048;

/** The median of a series of any length in fixed memory: once full, it keeps every second value, then every fourth. */
export class RunningMedian {
  #kept: number[] = [];
  #stride = 1;
  #seen = 0;

  add(value: number): void {
    if (this.#seen++ % this.#stride !== 0) return;
    this.#kept.push(value);
    if (this.#kept.length < capacity) return;
    this.#kept = this.#kept.filter((_, index) => index % 2 === 0);
    this.#stride *= 2;
  }

  get value(): number | undefined {
    const sorted = Float64Array.from(this.#kept).sort();
    const below = sorted[(sorted.length - 1) >> 1];
    const above = sorted[sorted.length >> 1];
    return below === undefined || above === undefined ? undefined : (below + above) / 2;
  }
}

/** One sum over another: a mean, or a rate. */
export class RunningRatio {
  #numerator = 0;
  #denominator = 0;

  add(numerator: number, denominator = 1): void {
    this.#numerator += numerator;
    this.#denominator += denominator;
  }

  get value(): number | undefined {
    return ratio(this.#numerator, this.#denominator);
  }
}

export const ratio = (numerator: number | undefined, denominator: number | undefined): number | undefined =>
  numerator === undefined || !denominator ? undefined : numerator / denominator;

export const highest = (first: number | undefined, second: number | undefined): number | undefined =>
  first === undefined || second === undefined ? (first ?? second) : Math.max(first, second);

/** One row of the metric table. */
export interface MetricDefinition<Label extends string = string> {
  name: string;
  type: "gauge" | "counter";
  help: string;
  /** Whose labels come first on each series: a card's, a card's and its work's, or neither. */
  scope: keyof typeof scopeLabels;
  /** The labels beyond those of the scope. */
  labels: readonly Label[];
  /** The dcgm-exporter fields that hold the same reading, though often in another unit. */
  dcgm: readonly string[];
}

const cardLabels = ["uuid", "gpu", "model"] as const;
export const workLabels = ["workload", "variant", "problem", "implementation", "mode"] as const;

export const scopeLabels = {
  host: [],
  card: cardLabels,
  work: [...cardLabels, ...workLabels],
} as const;

/** Defines metrics of one scope. As Prometheus has it, a name that ends in `_total` is a counter's. */
export const metricsOf =
  (scope: MetricDefinition["scope"], prefix: string) =>
  <const Label extends string = never>(
    name: string,
    help: string,
    { labels = [], dcgm = [] }: { labels?: readonly Label[]; dcgm?: readonly string[] } = {},
  ): MetricDefinition<Label> => ({
    name: `burnwatch_${prefix}${name}`,
    type: name.endsWith("_total") ? "counter" : "gauge",
    help,
    scope,
    labels,
    dcgm,
  });

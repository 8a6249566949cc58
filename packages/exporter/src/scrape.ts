import { type Card, type MetricDefinition, metricTable } from "@burnwatch/contract";
import { type Metric, Registry, type RegistryContentType } from "prom-client";

type Labels<Name extends string = string> = Record<Name, string | number>;
type Reading = number | boolean | undefined;

interface Series {
  labels?: Labels;
  /** prom-client escapes these once for all the series that hold the same object. */
  sharedLabels: Labels;
  value: number;
}

export const cardLabels = ({ uuid, gpu, model }: Card): Labels => ({ uuid, gpu, model });

/** The series of one scrape. Each scrape has its own, so what has vanished leaves nothing behind. */
export class Scrape {
  constructor(
    private readonly series = new Map<MetricDefinition, Series[]>(),
    private readonly shared: Labels = {},
  ) {}

  /** The same scrape, with these labels on whatever is added through the result. */
  labelled(labels: Labels): Scrape {
    return new Scrape(this.series, { ...this.shared, ...labels });
  }

  /** Adds one series, unless the reading is missing or impossible. */
  add<Label extends string>(metric: MetricDefinition<Label>, reading: Reading, labels?: Labels<NoInfer<Label>>): void {
    const value = Number(reading);
    if (!Number.isFinite(value) || (metric.type === "counter" && value < 0)) return;
    const one = { labels, sharedLabels: this.shared, value };
    if (!this.series.get(metric)?.push(one)) this.series.set(metric, [one]);
  }

  /** Adds a series for each key, which becomes the value of the metric's last label. */
  addEach(metric: MetricDefinition, readings: Record<string, Reading> = {}): void {
    const label = metric.labels.at(-1) ?? "";
    for (const [key, reading] of Object.entries(readings)) this.add(metric, reading, { [label]: key });
  }

  /** Adds a state set: 1 for the current state and 0 for each other. */
  addStates<State extends string>(metric: MetricDefinition, states: readonly State[], current?: NoInfer<State>): void {
    if (current) this.addEach(metric, Object.fromEntries(states.map((state) => [state, state === current])));
  }

  /** Writes the scrape out. The registry is new each time, since OpenMetrics output renames its counters for good. */
  format(contentType: RegistryContentType): Promise<string> {
    const registry = new Registry<RegistryContentType>();
    registry.setContentType(contentType);
    for (const metric of Object.values(metricTable).flat()) {
      const series = this.series.get(metric);
      if (!series) continue;
      const { name, help, type } = metric;
      // A registry asks a collector only for `get`. A Gauge would hash each series again, at twice a scrape's cost.
      const collector = { name, help, type, values: series, get: () => collector };
      registry.registerMetric(collector as unknown as Metric);
    }
    return registry.metrics();
  }
}

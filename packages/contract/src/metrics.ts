import { cardMetrics } from "./metrics-cards.ts";
import type { MetricDefinition } from "./metrics-definition.ts";
import { hostMetrics } from "./metrics-host.ts";
import { linkMetrics } from "./metrics-links.ts";
import { probeMetrics } from "./metrics-probe.ts";
import { runMetrics, throughputMetrics, workloadMetrics } from "./metrics-run.ts";

export { type MetricDefinition, scopeLabels, workLabels } from "./metrics-definition.ts";
export { cardMetrics, hostMetrics, linkMetrics, probeMetrics, runMetrics, throughputMetrics, workloadMetrics };

/** Every metric, by topic, in the order of a scrape and of the manual. */
export const metricTable: Record<string, MetricDefinition[]> = {
  Cards: Object.values(cardMetrics),
  Workloads: [...Object.values(throughputMetrics).flatMap(Object.values), ...Object.values(workloadMetrics)],
  "Runs and verdicts": Object.values(runMetrics),
  "Links between cards": Object.values(linkMetrics),
  Probes: Object.values(probeMetrics),
  "Host and sensor sources": Object.values(hostMetrics),
};

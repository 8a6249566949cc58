import { type MetricDefinition, metricTable, scopeLabels } from "@burnwatch/contract";
import { code, table } from "./markdown.ts";

function topicSection([topic, metrics]: [string, MetricDefinition[]]): string {
  const withDcgm = metrics.some(({ dcgm }) => dcgm.length > 0);
  const heads = ["Metric", "Type", "Labels", "Meaning", ...(withDcgm ? ["In dcgm-exporter"] : [])];
  const rows = metrics.map(({ name, type, scope, labels, help, dcgm }) => [
    code(name),
    type,
    [scope === "host" ? "" : `*${scope}*`, code(...labels)].filter(Boolean).join(", "),
    help,
    ...(withDcgm ? [code(...dcgm)] : []),
  ]);
  return `## ${topic}\n\n${table(heads, rows)}`;
}

const scopes = (["card", "work"] as const).map((scope) => [`*${scope}*`, code(...scopeLabels[scope])]);

export const metricSections = {
  metrics: [
    table(["In the tables", "Stands for the labels"], scopes),
    ...Object.entries(metricTable).map(topicSection),
  ].join("\n\n"),
};

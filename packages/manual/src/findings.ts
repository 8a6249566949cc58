// What follows from the verdict's rules: the findings, their alerts, and the runbook that the alerts link to.
import type { Blame } from "@burnwatch/contract";
import { alertName, alerts, duration, runbook } from "@burnwatch/dashboards";
import { pendingOf, type Rule, rules } from "@burnwatch/verdict";
import { type Cell, code, table } from "./markdown.ts";

const runbookLink = (name: string) => `[${alertName(name)}](../alerts.md#${alertName(name).toLowerCase()})`;

const clearing = {
  pass: "A pass that is as long, of the same work.",
  "pass-or-reset": "A reset of the card, or a pass that is as long, of the same work.",
};

const culprits: Record<Blame, string> = {
  card: "The card",
  "card-or-slot": "The card or its slot",
  "card-or-driver": "The card or the driver",
  host: "The host",
  unknown: "Not known from one run",
};

function findingEntry(rule: Rule): string {
  const { name, kind, item, blame, causes, summary, when, advice, standsUntil } = rule;
  const facts = [
    ["Kind", code(kind) + (causes ? `, with the cause ${code(...causes)}` : "")],
    ["Checklist row", code(item)],
    when.warn && ["Warns when", when.warn],
    when.fail && ["Fails when", when.fail],
    ["Usually at fault", culprits[blame]],
    ["Alert", runbookLink(name) + (pendingOf(rule) > 0 ? `, after ${duration(pendingOf(rule))}` : "")],
    when.fail && standsUntil && ["Its page ends with", clearing[standsUntil]],
  ].filter((fact) => Array.isArray(fact));
  return `### ${name}\n\nThe card ${summary}.\n\n${table(["", ""], facts)}\n\n${advice}`;
}

const alertNames = [...new Set(alerts.map(({ name }) => name))].sort();
const alertsNamed = (name: string) => alerts.filter((alert) => alert.name === name);

const alertRows = (name: string): Cell[][] =>
  alertsNamed(name).flatMap(({ when, pendingSeconds }) =>
    (["ticket", "page"] as const)
      .filter((severity) => when[severity])
      .map((severity) => [runbookLink(name), severity, duration(pendingSeconds), when[severity]]),
  );

export const findingSections = {
  findings: rules.map(findingEntry).join("\n\n"),
  alerts: table(["Alert", "Severity", "Delay", "When"], alertNames.flatMap(alertRows)),
  runbook: runbook.map(({ title, text }) => `### ${title}\n\n${text}`).join("\n\n"),
};

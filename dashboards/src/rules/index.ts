import { defaultThresholds, type Thresholds } from "@burnwatch/contract";
import { type Alert, alertName, card, recentUsers, type Time, type Topic } from "./alert.ts";
import { findings } from "./findings.ts";
import { presence } from "./presence.ts";
import { speed } from "./speed.ts";

const topics: ((time: Time, thresholds: Thresholds) => Topic)[] = [findings, speed, presence];
const intervalSeconds = 30;

export function duration(seconds: number): string {
  if (seconds > 0 && seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds > 0 && seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

export const alerts: Alert[] = topics.flatMap((topic) => topic(duration, defaultThresholds).alerts);

export const runbookFile = "burnwatch-runbook.html";

/** Prometheus serves the page from `--web.user-assets`, unless the external label `burnwatch_docs` locates the manual. */
const runbookUrl = (name: string) =>
  `{{ with $externalLabels.burnwatch_docs }}{{ . }}/alerts.md{{ else }}{{ $externalURL }}/user/${runbookFile}{{ end }}#${name.toLowerCase()}`;

const unindented = (expr: string) => expr.trim().replace(/\s*\n\s+/g, "\n");

/** The rules for Prometheus. `speedUp` divides every pending time, window and interval, for tests in real time. */
export function ruleFile(speedUp = 1, thresholds = defaultThresholds) {
  const time: Time = (seconds) => duration(Math.ceil(seconds / speedUp));
  const alertingRule = ({ name, labels, pendingSeconds, expr, summary, description }: Alert) => ({
    alert: alertName(name),
    expr: unindented(expr),
    for: time(pendingSeconds),
    labels,
    annotations: {
      summary,
      description: description + (summary.includes(card) ? recentUsers(time) : ""),
      runbook_url: runbookUrl(alertName(name)),
    },
  });
  const groups = topics.map((topic) => {
    const { name, records, alerts } = topic(time, thresholds);
    const recordingRules = records.map(({ record, expr }) => ({ record, expr: unindented(expr) }));
    return {
      name: `burnwatch-${name}`,
      interval: time(intervalSeconds),
      rules: [...recordingRules, ...alerts.map(alertingRule)],
    };
  });
  return { groups };
}

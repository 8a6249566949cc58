// The alerts that a host raises by itself: one for each of the verdict's rules, and those for a run's or a probe's outcome.
import { runMetrics } from "@burnwatch/contract";
import { outcomeAlerts, pendingOf, type Rule, rules } from "@burnwatch/verdict";
import { type Alert, alertName, card, carriedOn, host, latelySeconds, type Time, type Topic } from "./alert.ts";

export const raised = "burnwatch:alert:raised";

/** The label would only repeat the alert's name. */
const raisedAs = (name: string) => `max without (alert) (${raised}{alert="${name}"}) == 1`;

/** Advice is text, also where it looks like a template. */
const literal = (text: string) => text.replaceAll("{{", '{{ "{{" }}');

/** A page silences its card's tickets, and one of those may be the cause of a symptom. */
function otherAlerts(name: string): string {
  const ignored = [name, ...Object.values(outcomeAlerts)].join("|");
  const others = `max by (alert) (${raised}{instance=%q, uuid=%q, alert!~"${ignored}"}) == 1`;
  const each = `{{ range $index, $other := . }}{{ if $index }},{{ end }} ${alertName("{{ $other.Labels.alert }}")}{{ end }}`;
  return `{{ with printf \`${others}\` $labels.instance $labels.uuid | query | sortByLabel "alert" }}First see whether the card's other alerts explain this:${each}. {{ end }}`;
}

function alertFor(rule: Rule): Alert {
  const { name, when, advice, summary, isSymptom } = rule;
  return {
    name,
    when: { page: when.fail, ticket: when.warn },
    advice,
    pendingSeconds: pendingOf(rule),
    expr: raisedAs(name),
    summary: `${card} ${literal(summary)}`,
    description: (isSymptom ? otherAlerts(name) : "") + literal(advice),
  };
}

const outcomes: Omit<Alert, "expr" | "description">[] = [
  {
    name: outcomeAlerts.runFailed,
    when: {
      page: "A run failed, and none of its cards did: work between cards went wrong, cards disagree, or cards are missing.",
    },
    advice:
      "The run's report names the job and its cards, or the count that is short. After wrong results, distrust the host's recent multi-GPU work, and run again with `--exchange host`. A fault that goes away then lies between the cards. Where cards disagree, run again with one more card of their model.",
    // A card that is to blame has been named by then.
    pendingSeconds: 30,
    summary: `A run on ${host} failed, and no one card is at fault`,
  },
  {
    name: outcomeAlerts.failed,
    when: { ticket: "The card's verdict is `fail`. This ticket is silenced while the failure pages." },
    advice: "The run's report gives the figures and the advice for each finding.",
    pendingSeconds: 600,
    summary: `${card} failed its burn-in`,
  },
  {
    name: outcomeAlerts.untested,
    when: { ticket: "The run has ended, and the card is `untested`." },
    advice:
      "Nothing speaks against the card, but it has not passed. The report gives the reason. Fix that and run again.",
    pendingSeconds: 120,
    summary: `The burn-in left ${card} untested`,
  },
  {
    name: outcomeAlerts.probeFailed,
    when: { ticket: "The card's last probe ended in a fault. This ticket is silenced while that failure pages." },
    advice:
      "Drain the card, and read the daemon's log and the kernel's. Follow the advice of the card's page, and then run `burnwatch run --profile standard`.",
    pendingSeconds: 120,
    summary: `${card} failed its last probe`,
  },
];

export function findings(time: Time): Topic {
  const lastSeen = [runMetrics.alert, runMetrics.hostAlert].map(
    ({ name }) => `last_over_time(${name}[${time(latelySeconds)}])`,
  );
  return {
    name: "findings",
    records: [carriedOn(raised, lastSeen.join(" or "), time)],
    alerts: [
      ...rules.map(alertFor),
      ...outcomes.map((alert) => ({ ...alert, expr: raisedAs(alert.name), description: alert.advice })),
    ],
  };
}

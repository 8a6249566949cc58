import { defaultThresholds, runMetrics, workLabels, workloadMetrics } from "@burnwatch/contract";
import { card, count, expirySeconds, host, sameCard, sameHost, type Time, type Topic } from "./alert.ts";
import { failedProbeChecks } from "./probes.ts";

const { active, start, end, cardEnd, errors, verdict: runVerdict, cardVerdict, finding } = runMetrics;
const { setUpSeconds, inStepSeconds, hungSeconds, stalledSeconds } = defaultThresholds;

const sinceEnd = "burnwatch:run_ended:age_seconds";
const failedChecks = "burnwatch:gpu_failed_checks:sum";
const failedOnNoCard = "burnwatch:run_failed_on_no_card:bool";
const workedSeconds = "burnwatch:gpu_worked_seconds:sum";

/** The longest that a sound run leaves a card without load. */
const longestGapSeconds = setUpSeconds + inStepSeconds + hungSeconds + stalledSeconds;

/** Drops what a run says once it has been over for too long. `serve` publishes it on, also beside other cards' runs. */
export const unlessExpired = `
  unless on (${sameHost}) ${sinceEnd} > ${expirySeconds}
  unless on (${sameCard}) time() - ${cardEnd.name} > ${expirySeconds}`;

export function runs(time: Time): Topic {
  const [expiry, lately] = [time(expirySeconds), time(120)];
  // A run's metrics end with its process, and its verdict should outlive that.
  const last = (series: string) => `last_over_time(${series}[${expiry}])`;
  const lastVerdictIs = (verdict: string) =>
    `max without (verdict) (${last(`${cardVerdict.name}{verdict="${verdict}"}`)}) == 1`;
  const runFailed = (window: string) =>
    `max without (verdict) (last_over_time(${runVerdict.name}{verdict="fail"}[${window}]))`;
  // `serve` also publishes the failures of earlier runs on other cards.
  const cardsFailedInRun = `
    last_over_time(${cardVerdict.name}{verdict="fail"}[${lately}]) == 1
    unless on (${sameCard}) ${cardEnd.name} < on (${sameHost}) group_left () ${start.name}`;
  const findings = last(`${finding.name}{instance=%q, uuid=%q}`);
  const kindsFound = `printf \`sum by (kind) (${findings}) > 0\` $labels.instance $labels.uuid`;
  return {
    name: "runs",
    records: [
      // An end before the latest start is that of an earlier run.
      { record: sinceEnd, expr: `time() - (${last(end.name)} >= ${last(start.name)})` },
      {
        record: failedChecks,
        // The finding stands in where the process ended before this rule saw the count.
        expr: `
          (sum without (workload, variant, mode) (${errors.name} > 0)
          or sum without (kind) (last_over_time(${finding.name}{kind="wrong-results"}[${lately}]) > 0))
          ${unlessExpired}`,
      },
      {
        record: failedOnNoCard,
        expr: `${runFailed(lately)} unless on (${sameHost}) (${cardsFailedInRun}) or 0 * ${runFailed(lately)}`,
      },
      {
        record: workedSeconds,
        expr: `
          sum without (${workLabels.join(", ")}) (${workloadMetrics.seconds.name})
          or 0 * sum without (verdict) (${cardVerdict.name})`,
      },
    ],
    alerts: [
      {
        name: "WrongResults",
        severity: "page",
        holdSeconds: 0,
        expr: `max_over_time(${failedChecks}[${expiry}]) ${unlessExpired} or ${failedProbeChecks(time)}`,
        summary: `${card} gave wrong results`,
        description: `Failed checks: at least ${count}.`,
      },
      {
        name: "RunFailed",
        severity: "page",
        holdSeconds: 0,
        expr: `
          ${runFailed(expiry)} == 1
          and on (${sameHost}) ${last(failedOnNoCard)} == 1
          unless on (${sameHost}) ${sinceEnd} > ${expirySeconds}`,
        summary: `A run on ${host} failed, and no one card is at fault`,
        description: "Work went wrong that cannot be put down to one card, or cards are missing.",
      },
      {
        name: "BurnInFailed",
        severity: "ticket",
        // A live verdict that rests on a rate can pass again, and a cause that inhibits this should come first.
        holdSeconds: 600,
        expr: `${lastVerdictIs("fail")} ${unlessExpired}`,
        summary: `${card} failed its burn-in`,
        description: `Findings:{{ range ${kindsFound} | query | sortByLabel "kind" }} {{ .Labels.kind }}{{ end }}.`,
      },
      {
        name: "BurnInUntested",
        severity: "ticket",
        holdSeconds: 120,
        expr: `
          (${lastVerdictIs("untested")})
          * on (${sameHost}) group_left () (${sinceEnd} <= ${expirySeconds}) / 60
          ${unlessExpired}`,
        summary: `The burn-in left ${card} untested`,
        description: `The run ended ${count} minutes ago, with too little known of the card.`,
      },
      {
        name: "BurnInStalled",
        severity: "ticket",
        holdSeconds: longestGapSeconds,
        expr: `
          ${workedSeconds}
          and on (${sameCard}) changes(${workedSeconds}[${lately}]) == 0
          and on (${sameHost}) ${active.name} == 1
          unless on (${sameCard}) ${cardEnd.name}`,
        summary: `The burn-in has stalled for ${card}`,
        description: `The run goes on, but the card has done no work since its first ${count} s.`,
      },
    ],
  };
}

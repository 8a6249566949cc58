import { probeMetrics, workloadMetrics } from "@burnwatch/contract";
import { card, count, expirySeconds, label, sameCard, type Time, type Topic } from "./alert.ts";

const { outcome, age, errors } = probeMetrics;

/** A busy card is not probed, so its last probe may be from before a repair. */
const probeExpirySeconds = 86_400;

export const probed = 'mode="probe"';

/** Drops the cards whose last probed rate is too old to speak of them. */
export const unlessProbeExpired = `
  unless on (${sameCard}) time() - ${workloadMetrics.sustainedAt.name}{${probed}} > ${probeExpirySeconds}`;

/** One wrong result is proof. The outcome stands in where the count was not scraped before it rose. */
export const failedProbeChecks = (time: Time) => `
  round(increase(${errors.name}[${time(expirySeconds)}])) > 0
  or sum without (outcome) (${outcome.name}{outcome="wrong-results"} == 1) and ${age.name} <= ${expirySeconds}`;

export function probes(): Topic {
  return {
    name: "probes",
    records: [],
    alerts: [
      {
        name: "ProbeFailed",
        severity: "ticket",
        // CardLost, which inhibits this, fires first.
        holdSeconds: 120,
        expr: `
          (${outcome.name}{outcome!~"ok|wrong-results"} == 1)
          * ignoring (outcome) group_left () (${age.name} <= ${probeExpirySeconds}) / 60`,
        summary: `${card} failed its last probe`,
        description: `That was ${count} minutes ago, and its outcome was: ${label("outcome")}.`,
      },
    ],
  };
}

import { cardMetrics, hostMetrics, runMetrics } from "@burnwatch/contract";
import { card, count, expirySeconds, host, label, sameHost, type Time, type Topic } from "./alert.ts";

const { daemon, gpusPresent, gpusExpected, sensorUp, sensorAge } = hostMetrics;
const { active, duration, progress } = runMetrics;

const mayLeave = "burnwatch:exporter_may_leave:bool";
const up = 'up{job=~".*burnwatch.*"}';
/** A run that is last scraped this near to its end is taken to have finished. */
const finishingSeconds = 60;
/** Long enough for a server to reboot. */
const rebootSeconds = 900;

const inState = (state: string) => `${cardMetrics.state.name}{state="${state}"} == 1`;

export function presence(time: Time): Topic {
  const silence = `{{ if ge $value 0.0 }}last answered ${count} s ago{{ else }}has never answered{{ end }}`;
  return {
    name: "presence",
    records: [
      {
        record: mayLeave,
        // A daemon outlasts the runs that it publishes. The last line carries the answer on for as long as the exporter is away.
        expr: `
          (group without (mode) (${active.name} == 0)
          or group without () ((1 - ${progress.name}) * ${duration.name} < ${finishingSeconds}))
          unless on (${sameHost}) ${daemon.name}
          or group without () (${mayLeave} and on (${sameHost}) ${up} == 0)`,
      },
    ],
    alerts: [
      {
        name: "CardLost",
        severity: "page",
        holdSeconds: 60,
        expr: inState("lost"),
        summary: `${card} is lost`,
        description: "The driver says that the card has failed or is gone.",
      },
      {
        name: "CardMissing",
        severity: "page",
        holdSeconds: 600,
        expr: `
          (${gpusExpected.name} or max_over_time(${gpusPresent.name}[${time(expirySeconds)}]))
          - ${gpusPresent.name} > 0`,
        summary: `A GPU is missing on ${host}`,
        description: `The host has ${count} fewer than it should.`,
      },
      {
        name: "SensorsStale",
        severity: "page",
        holdSeconds: 300,
        // A source with no age has never answered. One card can also hang while its source answers for the others.
        expr: `
          (${sensorAge.name} and ${sensorUp.name} == 0)
          or (${sensorUp.name} == 0) - 1
          or (${inState("stale")} unless on (${sameHost}) ${sensorUp.name} == 0)`,
        summary: `The sensors {{ if $labels.uuid }}of ${card}{{ else }}on ${host}{{ end }} are stale`,
        description: `{{ if $labels.uuid }}The card does not answer{{ else }}${label("source")} ${silence}{{ end }}.`,
      },
      {
        name: "ExporterDown",
        severity: "page",
        holdSeconds: rebootSeconds,
        expr: `${up} == 0 unless on (${sameHost}) ${mayLeave}`,
        summary: `burnwatch on ${host} is down`,
        description: `It has not answered for ${time(rebootSeconds)} or more, and had not just finished a run.`,
      },
    ],
  };
}

// What a host cannot report by itself: that it, a card, its sensors or its work has gone.
import {
  cardMetrics,
  hostMetrics,
  runMetrics,
  type Thresholds,
  workLabels,
  workloadMetrics,
} from "@burnwatch/contract";
import {
  card,
  count,
  host,
  label,
  latelySeconds,
  sameCard,
  sameHost,
  type Time,
  type Topic,
  up,
  withSerial,
} from "./alert.ts";

const { daemon, gpusPresent, gpusExpected, sensorUp, sensorAge } = hostMetrics;
const { active, cardEnd, cardVerdict } = runMetrics;

const wasLoaded = "burnwatch:exporter_in_run:bool";
const mayLeave = "burnwatch:exporter_may_leave:bool";
const workedSeconds = "burnwatch:gpu_worked_seconds:sum";

/** Long enough for a server to reboot. */
const rebootSeconds = 900;
/** With a scrape, an evaluation and Alertmanager's wait of 30 s each, the page comes within three minutes. */
const crashSeconds = 60;
/** Without --expect-gpus, a host should have the cards that it had within this time. */
const rememberedSeconds = 3600;

const down = { name: "ExporterDown", summary: `burnwatch on ${host} is down` };

export function presence(time: Time, thresholds: Thresholds): Topic {
  const { setUpSeconds, inStepSeconds, hungSeconds, stalledSeconds } = thresholds;
  // The longest that a sound run leaves a card without load.
  const longestGapSeconds = setUpSeconds + inStepSeconds + hungSeconds + stalledSeconds;
  const lately = time(latelySeconds);
  const silence = `{{ if ge $value 0.0 }}last answered ${count} s ago{{ else }}has never answered{{ end }}`;
  const lastActive = `max without (mode) (last_over_time(${active.name}[${lately}]))`;
  const whileAway = (record: string) => `${record} and on (${sameHost}) ${up} == 0`;
  return {
    name: "presence",
    records: [
      { record: wasLoaded, expr: `${lastActive} or max without () (${whileAway(wasLoaded)})` },
      {
        record: mayLeave,
        // A daemon outlasts the runs that it publishes.
        expr: `
          group without () (${wasLoaded} == 0 and on (${sameHost}) ${lastActive})
          unless on (${sameHost}) last_over_time(${daemon.name}[${lately}])
          or group without () (${whileAway(mayLeave)} unless on (${sameHost}) ${lastActive})`,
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
        name: "CardMissing",
        labels: { severity: "page" },
        when: {
          page: "The host has fewer GPUs than `--expect-gpus`. Without that flag, it has fewer than it had within the last hour.",
        },
        advice:
          "Run `burnwatch devices`. A card that `lspci` lacks too is unseated, unpowered or dead. One that it lists has a driver problem. If the card was taken out on purpose, change `--expect-gpus`.",
        pendingSeconds: 600,
        expr: `
          (${gpusExpected.name} or max_over_time(${gpusPresent.name}[${time(rememberedSeconds)}]))
          - ${gpusPresent.name} > 0`,
        summary: `A GPU is missing on ${host}`,
        description: `The host has ${count} fewer than it should.`,
      },
      {
        name: "SensorsStale",
        labels: { severity: "page" },
        when: { page: "A sensor source, or one card, does not answer." },
        advice:
          "The cards are not being watched. `burnwatch devices` names the problem and its fix. After a driver upgrade, reboot. A container that has lost the driver needs a restart.",
        pendingSeconds: 300,
        // A source with no age has never answered. One card can also hang while its source answers for the others.
        expr: `
          (${sensorAge.name} and ${sensorUp.name} == 0)
          or (${sensorUp.name} == 0) - 1
          or ${withSerial(`${cardMetrics.state.name}{state="stale"} == 1 unless on (${sameHost}) ${sensorUp.name} == 0`)}`,
        summary: `The sensors {{ if $labels.uuid }}of ${card}{{ else }}on ${host}{{ end }} are stale`,
        description: `{{ if $labels.uuid }}The card does not answer{{ else }}${label("source")} ${silence}{{ end }}.`,
      },
      {
        ...down,
        labels: { severity: "page", during: "run" },
        when: { page: 'Prometheus cannot reach a host that was in a run. The alert has the label `during="run"`.' },
        advice:
          "The load may have crashed the host. Once it is back, `burnwatch report RUN_DIR` reads the recording up to that moment. A run with no daemon looks the same if it is killed before its verdict is scraped.",
        pendingSeconds: crashSeconds,
        expr: `${up} == 0 and on (${sameHost}) ${wasLoaded} == 1`,
        description: "It stopped answering in the middle of a run, which may have crashed the host.",
      },
      {
        ...down,
        labels: { severity: "page" },
        when: { page: "Prometheus cannot reach burnwatch. A run that ended normally does not count." },
        advice: "If the host is up, check the process, `--listen`, the token and the firewall.",
        pendingSeconds: rebootSeconds,
        expr: `${up} == 0 unless on (${sameHost}) (${mayLeave} or ${wasLoaded} == 1)`,
        description: `It has not answered for ${time(rebootSeconds)} or more, and had not just finished a run.`,
      },
      {
        name: "BurnInStalled",
        labels: { severity: "ticket" },
        when: { ticket: "The run goes on, but the card has done no work for 2 minutes." },
        advice:
          "The card's worker never started, or has stopped while the other cards carry on. The live page and the run's output say why. Fix that, and run the card again with `--device`.",
        pendingSeconds: longestGapSeconds,
        expr: withSerial(`
          ${workedSeconds}
          and on (${sameCard}) changes(${workedSeconds}[${lately}]) == 0
          and on (${sameHost}) ${active.name} == 1
          unless on (${sameCard}) ${cardEnd.name}`),
        summary: `The burn-in has stalled for ${card}`,
        description: `The run goes on, but the card has done no work since its first ${count} s.`,
      },
    ],
  };
}

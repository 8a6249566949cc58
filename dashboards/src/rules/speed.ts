// Each card against the median of its model and settings on all hosts, by the limits that its own host publishes.
import { probeMetrics, runMetrics, type Severity, workLabels, workloadMetrics } from "@burnwatch/contract";
import { pendingOf, probeWarningSeconds, rules, warningSeconds } from "@burnwatch/verdict";
import { card, carriedOn, percent, sameCard, type Time, type Topic, withSerial } from "./alert.ts";
import { raised } from "./findings.ts";

const { comparable, comparableRate, comparableClock, comparableCap, sustainedAt } = workloadMetrics;
const { previous, previousClock } = probeMetrics;
const { slowLimit, cardEnd } = runMetrics;

const name = "SlowAgainstFleet";
/** Of two cards, the median cannot tell which one is odd. */
const fewestLikeCards = 3;
/** A cause that the card's host can see has paged by then. */
const pendingSeconds = Math.max(...rules.map(pendingOf)) + 120;

const likeCards = ["model", ...workLabels, ...comparable.labels].join(", ");
const likeness = comparable.labels.join(", ");
const probed = 'mode="probe"';

// These are kept between rounds, so cards need not run the same workload at the same moment.
const [rate, clock, cap] = [comparableRate.name, comparableClock.name, comparableCap.name];
const cardsAlike = "burnwatch:comparable_rate:count";
const medianRate = "burnwatch:comparable_rate:median";
const medianClock = "burnwatch:comparable_clock:median";
const medianCap = "burnwatch:comparable_power_cap:median";
const rateLoss = "burnwatch:comparable_rate:loss_ratio";
const cappedLoss = "burnwatch:comparable_rate:capped_loss_ratio";
const previousRateLoss = "burnwatch:previous_probe_rate:loss_ratio";
const previousCappedLoss = "burnwatch:previous_probe_rate:capped_loss_ratio";
const fleetLoss = "burnwatch:slow_against_fleet:loss_ratio";
const worstLoss = "burnwatch:gpu_slow_against_fleet:loss_ratio";

const onLikeCards = `on (${likeCards}) group_left ()`;
const limitOf = (verdict: Severity, loss: "any" | "capped") =>
  `on (${sameCard}, mode) group_left () ${slowLimit.name}{verdict="${verdict}", loss="${loss}"}`;

/** Only what is far enough under the median is divided and kept, since arithmetic on every series is slow. */
const lossOf = (own: string) => `
  1 - (${own} <= ${onLikeCards} (1 - scalar(min(${slowLimit.name}))) * ${medianRate}) / ${onLikeCards} ${medianRate}`;

/** Sound chips hold different clocks at one power cap. As in the verdict, such a loss has little of work per clock in it. */
function allClockAtCap(loss: string, ownClock: string): string {
  const workPerClockLoss = `1 - (1 - ${loss}) / ((${ownClock} and ${loss}) / ${onLikeCards} ${medianClock})`;
  return `
    ${loss} and (${workPerClockLoss} < ${loss} / 2) < ${limitOf("warn", "any")}
    and ${cap} >= ${onLikeCards} 0.99 * ${medianCap}`;
}

/** The probe before the last did like work, so it takes the last one's labels. */
const asLastProbe = (series: string) =>
  `(${comparable.name}{${probed}} * ignoring (${likeness}) group_left () ${series})`;

/** It takes two slow probes in a row. The last one gives the figure. */
function slowEnoughTo(verdict: Severity): string {
  const beyondLimit = (loss: string, capped: string) => `
    ((${loss} unless ${capped}) >= ${limitOf(verdict, "any")} or ${capped} >= ${limitOf(verdict, "capped")})`;
  return `
    ${beyondLimit(rateLoss, cappedLoss)}
    unless (${rateLoss}{${probed}} unless ${beyondLimit(previousRateLoss, previousCappedLoss)})`;
}

/** Another host's driver may compile a shader better, so that never fails a card. */
const failing = `${slowEnoughTo("fail")} unless ${rateLoss}{implementation="wgsl"}`;
const warning = `
  ${slowEnoughTo("warn")}
  unless (${rateLoss}{mode!="probe"} and on (${sameCard}) time() - ${cardEnd.name} > ${warningSeconds})
  unless ignoring (${likeness}) time() - ${sustainedAt.name}{${probed}} > ${probeWarningSeconds}`;

const withSeverity = (loss: string, severity: string) => `label_replace(${loss}, "severity", "${severity}", "", "")`;
const worstOfCard = (severity: string) =>
  `max without (${[...workLabels, ...comparable.labels].join(", ")}) (${fleetLoss}{severity="${severity}"})`;

/** One page a card, and no alert that its own host has raised already. */
const worstLosses = `
  ${worstOfCard("page")} unless on (${sameCard}) ${raised}{severity="page"} == 1
  or on (${sameCard}) ${worstOfCard("ticket")} unless on (${sameCard}) ${raised}{alert="${name}"} == 1`;

function worstWork(): string {
  const worst = `printf \`topk(1, ${fleetLoss}{instance=%q, uuid=%q})\` $labels.instance $labels.uuid`;
  const work = "{{ .Labels.workload }}{{ with .Labels.variant }}:{{ . }}{{ end }}";
  const twice = '{{ if eq .Labels.mode "probe" }}, in the second slow probe in a row{{ end }}';
  return `{{ range ${worst} | query }} on ${work}${twice}{{ end }}`;
}

export function speed(time: Time): Topic {
  const median = (series: string) => `quantile by (${likeCards}) (0.5, ${series})`;
  return {
    name: "speed",
    records: [
      { record: cardsAlike, expr: `count by (${likeCards}) (${rate})` },
      { record: medianRate, expr: `${median(rate)} and ${cardsAlike} >= ${fewestLikeCards}` },
      { record: medianClock, expr: median(clock) },
      { record: medianCap, expr: median(cap) },
      { record: rateLoss, expr: lossOf(rate) },
      { record: cappedLoss, expr: allClockAtCap(rateLoss, clock) },
      { record: previousRateLoss, expr: lossOf(asLastProbe(previous.name)) },
      { record: previousCappedLoss, expr: allClockAtCap(previousRateLoss, asLastProbe(previousClock.name)) },
      {
        record: fleetLoss,
        expr: `${withSeverity(failing, "page")}\nor ${withSeverity(warning, "ticket")}`,
      },
      carriedOn(worstLoss, withSerial(worstLosses), time),
    ],
    alerts: [
      {
        name,
        when: {
          page: 'Against the median of three or more cards of the same model and settings on all hosts, the loss would fail the card. The alert has the label `against="fleet"`.',
          ticket:
            "Against the median of the fleet, the loss would give a warning. Probes alert only after two slow ones in a row.",
        },
        advice:
          "A probe is brief and gives no cause. After slow probes, drain the card and confirm with `burnwatch run`.",
        pendingSeconds,
        labels: { against: "fleet" },
        expr: worstLoss,
        summary: `${card} is slower than others of its model`,
        description: `It is ${percent} under the fleet's median${worstWork()}.`,
      },
    ],
  };
}

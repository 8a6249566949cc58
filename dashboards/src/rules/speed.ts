import {
  cardMetrics,
  defaultThresholds,
  probeMetrics,
  runMetrics,
  workLabels,
  workloadMetrics,
} from "@burnwatch/contract";
import { beyondWindowSeconds, card, percent, sameCard, type Topic } from "./alert.ts";
import { probed, unlessProbeExpired } from "./probes.ts";
import { unlessExpired } from "./runs.ts";

const { comparable, comparableRate, comparableClock, sustainedClock, referenceRatio } = workloadMetrics;
const { previous, previousClock, previousReferenceRatio } = probeMetrics;
const { slowWarnRatio, cappedWarnRatio } = defaultThresholds;

/** Of two cards, the median cannot tell which one is odd. */
const fewestLikeCards = 3;
/** Heat and power, which inhibit these alerts, fire first. */
const holdSeconds = beyondWindowSeconds + 60;

const likeCards = ["model", ...workLabels, ...comparable.labels].join(", ");
const likeness = comparable.labels.join(", ");
const ofRuns = 'mode!="probe"';

// These are kept between rounds, so cards need not run the same workload at the same moment.
const [rate, clock] = [comparableRate.name, comparableClock.name];
const cardsAlike = "burnwatch:comparable_rate:count";
const medianRate = "burnwatch:comparable_rate:median";
const medianClock = "burnwatch:comparable_clock:median";
const rateLoss = "burnwatch:comparable_rate:loss_ratio";
const clockLoss = "burnwatch:comparable_clock:loss_ratio";
const previousRateLoss = "burnwatch:previous_probe_rate:loss_ratio";
const previousClockLoss = "burnwatch:previous_probe_clock:loss_ratio";
const fleetLoss = "burnwatch:slow_against_fleet:loss_ratio";
const pastLoss = "burnwatch:slow_against_past:loss_ratio";

const onLikeCards = `on (${likeCards}) group_left ()`;

/** Only what is far enough under the median is divided and kept, since arithmetic on every series is slow. */
const lossAgainst = (own: string, median: string, leastLoss: number) =>
  `1 - (${own} <= ${onLikeCards} ${1 - leastLoss} * ${median}) / ${onLikeCards} ${median}`;
const lossOfRate = (own: string) => lossAgainst(own, medianRate, slowWarnRatio);
const lossOfClock = (own: string) => lossAgainst(own, medianClock, slowWarnRatio / 2);

/** The probe before the last did like work, so it takes the last one's labels. */
const asLastProbe = (series: string) =>
  `${comparable.name}{${probed}} * ignoring (${likeness}) group_left () ${series}`;

/** Healthy chips differ in the clock that they hold, so a loss that is mostly clock has the wider limit. */
const beyondChipSpread = (ofRate: string, ofClock: string) =>
  `(${ofRate} unless (${ofRate} < ${cappedWarnRatio}) < 2 * ${ofClock})`;

/** It takes two bad probes. The last one gives the figure. */
const fleetLosses = `
  ${beyondChipSpread(`${rateLoss}{${ofRuns}}`, clockLoss)} ${unlessExpired}
  or ${beyondChipSpread(`${rateLoss}{${probed}}`, clockLoss)}
  and ${beyondChipSpread(previousRateLoss, previousClockLoss)} ${unlessProbeExpired}`;

const lossAgainstPast = (ratios: string, ...matchers: string[]) =>
  `(1 - min without (reference) (${ratios}{${['reference="history"', ...matchers].join(", ")}} <= ${1 - slowWarnRatio}))`;

/** A probe has no finding to allow for the power cap. The wider limit holds wherever clock may have been lost. */
function probeLossAgainstPast(ratios: string, clocks: string): string {
  const loss = lossAgainstPast(ratios, probed);
  const highest = `${1 - slowWarnRatio / 2} * ${cardMetrics.maxClock.name}{domain="core"}`;
  const heldDown = `${clocks}{${probed}} < on (${sameCard}) group_left () ${highest}`;
  return `(${loss} unless (${loss} < ${cappedWarnRatio} and ${heldDown}))`;
}

/** A run's own finding has already allowed for the power cap. */
const pastLosses = `
  ${lossAgainstPast(referenceRatio.name, ofRuns)}
  and on (${sameCard}) ${runMetrics.finding.name}{kind="slow"} == 1 ${unlessExpired}
  or ${probeLossAgainstPast(referenceRatio.name, sustainedClock.name)}
  and ${probeLossAgainstPast(previousReferenceRatio.name, previousClock.name)}
  and ignoring (${likeness}) ${comparable.name}{${probed}} ${unlessProbeExpired}`;

const worstOfCard = (loss: string) => `max without (${[...workLabels, ...comparable.labels].join(", ")}) (${loss})`;

function worstWork(loss: string): string {
  const worst = `printf \`topk(1, ${loss}{instance=%q, uuid=%q})\` $labels.instance $labels.uuid`;
  const name = "{{ .Labels.workload }}{{ with .Labels.variant }}:{{ . }}{{ end }}";
  const twice = '{{ if eq .Labels.mode "probe" }}, in the second slow probe in a row{{ end }}';
  return `{{ range ${worst} | query }}${name}${twice}{{ end }}`;
}

export function speed(): Topic {
  return {
    name: "speed",
    records: [
      { record: cardsAlike, expr: `count by (${likeCards}) (${rate})` },
      { record: medianRate, expr: `quantile by (${likeCards}) (0.5, ${rate}) and ${cardsAlike} >= ${fewestLikeCards}` },
      { record: medianClock, expr: `quantile by (${likeCards}) (0.5, ${clock})` },
      { record: rateLoss, expr: lossOfRate(rate) },
      { record: clockLoss, expr: lossOfClock(clock) },
      { record: previousRateLoss, expr: lossOfRate(asLastProbe(previous.name)) },
      { record: previousClockLoss, expr: lossOfClock(asLastProbe(previousClock.name)) },
      { record: fleetLoss, expr: fleetLosses },
      { record: pastLoss, expr: pastLosses },
    ],
    alerts: [
      {
        name: "SlowAgainstFleet",
        severity: "page",
        holdSeconds,
        expr: worstOfCard(fleetLoss),
        summary: `${card} is slower than like cards`,
        description: `It is ${percent} under the fleet's median on ${worstWork(fleetLoss)}.`,
      },
      {
        name: "SlowAgainstPast",
        severity: "ticket",
        holdSeconds: holdSeconds + 60,
        expr: worstOfCard(pastLoss),
        summary: `${card} is slower than it was`,
        description: `It is ${percent} under its best earlier runs on ${worstWork(pastLoss)}.`,
      },
    ],
  };
}

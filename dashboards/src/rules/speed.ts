import { defaultThresholds, runMetrics, workloadMetrics } from "@burnwatch/contract";
import { beyondWindowSeconds, card, percent, sameCard, type Topic } from "./alert.ts";
import { unlessExpired } from "./runs.ts";

const { comparable, comparableRate, comparableClock, referenceRatio } = workloadMetrics;
const { slowWarnRatio, cappedWarnRatio } = defaultThresholds;

/** Of two cards, the median cannot tell which one is odd. */
const fewestLikeCards = 3;
/** Heat and power, which inhibit these alerts, fire first. */
const holdSeconds = beyondWindowSeconds + 60;

const workLabels = ["workload", "variant", "problem", "implementation", "mode"];
const likeCards = ["model", ...workLabels, ...comparable.labels].join(", ");

// These are kept between rounds, so cards need not run the same workload at the same moment.
const [rate, clock] = [comparableRate.name, comparableClock.name];
const cardsAlike = "burnwatch:comparable_rate:count";
const medianRate = "burnwatch:comparable_rate:median";
const medianClock = "burnwatch:comparable_clock:median";
const rateLoss = "burnwatch:comparable_rate:loss_ratio";
const clockLoss = "burnwatch:comparable_clock:loss_ratio";
const fleetLoss = "burnwatch:slow_against_fleet:loss_ratio";
const pastLoss = "burnwatch:slow_against_past:loss_ratio";

const lossAgainst = (own: string, median: string) => `(1 - ${own} / on (${likeCards}) group_left () ${median})`;

const worstOfCard = (loss: string) => `max without (${[...workLabels, ...comparable.labels].join(", ")}) (${loss})`;

function worstWork(loss: string): string {
  const worst = `printf \`topk(1, ${loss}{instance=%q, uuid=%q})\` $labels.instance $labels.uuid`;
  return `{{ range ${worst} | query }}{{ .Labels.workload }}{{ with .Labels.variant }}:{{ . }}{{ end }}{{ end }}`;
}

export function speed(): Topic {
  return {
    name: "speed",
    records: [
      { record: cardsAlike, expr: `count by (${likeCards}) (${rate})` },
      { record: medianRate, expr: `quantile by (${likeCards}) (0.5, ${rate}) and ${cardsAlike} >= ${fewestLikeCards}` },
      { record: medianClock, expr: `quantile by (${likeCards}) (0.5, ${clock})` },
      // Only what is far enough under the median is kept, so that the next rule has few series to join.
      { record: rateLoss, expr: `${lossAgainst(rate, medianRate)} >= ${slowWarnRatio}` },
      { record: clockLoss, expr: `${lossAgainst(clock, medianClock)} >= ${slowWarnRatio / 2}` },
      {
        record: fleetLoss,
        // Healthy chips differ in the clock that they hold, so a loss that is mostly clock has the wider limit.
        expr: `
          ${rateLoss} unless (${rateLoss} < ${cappedWarnRatio}) < 2 * ${clockLoss}
          ${unlessExpired}`,
      },
      {
        record: pastLoss,
        // The run's own finding has already allowed for the power cap.
        expr: `
          (1 - min without (reference) (${referenceRatio.name}{reference="history"} <= ${1 - slowWarnRatio}))
          and on (${sameCard}) ${runMetrics.finding.name}{kind="slow"} == 1
          ${unlessExpired}`,
      },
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

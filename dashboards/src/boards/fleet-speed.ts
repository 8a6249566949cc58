// Every card against the median of like cards.
import {
  defaultThresholds,
  type MetricDefinition,
  runMetrics,
  throughputMetrics,
  workloadMetrics,
} from "@burnwatch/contract";
import { colours } from "./panels.ts";
import { cardLabels, chosen, firstOf, latest, ofChosenModels, perCard, series } from "./promql.ts";
import { cardColumns, table, workColumns } from "./table.ts";

const { comparable } = workloadMetrics;
const work = "workload, variant, problem, implementation, mode";
const likeness = [work, ...comparable.labels].join(", ");
const likeCards = `model, ${likeness}`;

type Selection = (metric: MetricDefinition) => string;
const wholeFleet: Selection = (metric) => series(metric, ofChosenModels);

/** 1 for each work whose rate is fit to compare. While a host has a run, that run alone says so. */
function fitToCompare(select: Selection): string {
  const earlier = `${latest(select(comparable))} unless on (instance) ${series(runMetrics.active)}`;
  return perCard(firstOf(select(comparable), earlier), likeness);
}

function comparableRates(select: Selection): string {
  const rates = Object.values(throughputMetrics).map(({ sustained }) => latest(select(sustained)));
  return `(${fitToCompare(select)} * on (${cardLabels}, ${work}) group_left () ${perCard(firstOf(...rates), work)})`;
}

/** Each card's worst ratio to the median of like cards, which the choice of hosts and cards does not narrow. */
function againstMedian(): string {
  const median = `quantile by (${likeCards}) (0.5, ${comparableRates(wholeFleet)})`;
  const ratio = `${comparableRates(chosen)} / on (${likeCards}) group_left () ${median}`;
  const counted = `count_values by (${likeCards}) ("cards", count by (${likeCards}) (${fitToCompare(wholeFleet)}))`;
  const worst = `bottomk by (${cardLabels}) (1, ${ratio} * on (${likeCards}) group_left (cards) ${counted})`;
  return perCard(worst, "workload, variant, cards");
}

const { slowWarnRatio, slowFailRatio } = defaultThresholds;

export const speed = table(
  {
    title: "Speed against the model's median, worst first",
    description:
      "Each card's latest sustained rate over the median of all like cards, for the work where it does worst. Rates that were brief, unsteady or disturbed are left out. With fewer than three like cards the median says little. Click a UUID for the card's history.",
    unit: "percentunit",
    whenEmpty: "No steady rate was measured in this time range",
    width: 24,
    height: 10,
  },
  {
    labels: [...cardColumns, ...workColumns, { label: "cards", heading: "Like cards", width: 100 }],
    values: [
      {
        heading: "Of the median",
        expression: againstMedian(),
        decimals: 1,
        colours: colours("red", [1 - slowFailRatio, "orange"], [1 - slowWarnRatio, "text"]),
      },
    ],
    sortBy: { heading: "Of the median" },
  },
);

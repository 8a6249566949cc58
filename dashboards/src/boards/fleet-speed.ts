// Every card against the median of cards of the same model and settings.
import { runMetrics, type Thresholds, workLabels, workloadMetrics } from "@burnwatch/contract";
import { colours } from "./panels.ts";
import { cardLabels, chosen, firstOf, latest, ofChosenModels, perCard, series } from "./promql.ts";
import { cardColumns, table, workColumns } from "./table.ts";

const { comparableRate } = workloadMetrics;
const likeness = [...workLabels, ...comparableRate.labels].join(", ");
const likeCards = `model, ${likeness}`;

/** The rates that are fit to compare. While a host has a run, that run alone says which they are. */
function comparableRates(selector: string): string {
  const earlier = `${latest(selector)} unless on (instance) ${series(runMetrics.active)}`;
  return perCard(firstOf(selector, earlier), likeness);
}

/** Each card's worst ratio to its model's median, which the choice of hosts and cards does not narrow. */
function againstMedian(): string {
  const wholeFleet = comparableRates(series(comparableRate, ofChosenModels));
  const median = `quantile by (${likeCards}) (0.5, ${wholeFleet})`;
  const counted = `count_values by (${likeCards}) ("cards", count by (${likeCards}) (${wholeFleet}))`;
  const countedMedian = `(${median} * on (${likeCards}) group_left (cards) ${counted})`;
  const ratio = `${comparableRates(chosen(comparableRate))} / on (${likeCards}) group_left (cards) ${countedMedian}`;
  return perCard(`bottomk by (${cardLabels}) (1, ${ratio})`, "workload, variant, cards");
}

export const speed = ({ slowWarnRatio, slowFailRatio }: Thresholds) =>
  table(
    {
      title: "Speed against the model's median, worst first",
      description:
        "Each card's latest overall rate over the median of all cards of the same model and settings, for the work where it does worst. Rates that were brief, unsteady or disturbed are left out. With fewer than three cards of the same model and settings the median says little. Click a UUID for the card's history.",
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
          colours: colours("red", [1 - slowFailRatio, "orange"], [1 - Math.min(slowWarnRatio, slowFailRatio), "text"]),
        },
      ],
      sortBy: { heading: "Of the median" },
    },
  );

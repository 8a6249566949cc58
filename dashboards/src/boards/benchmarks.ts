import {
  linkMetrics,
  type MetricDefinition,
  type Thresholds,
  throughputMetrics,
  type Unit,
  workloadMetrics,
} from "@burnwatch/contract";
import type { Board } from "./board.ts";
import { type About, colours, redFromOne } from "./panels.ts";
import { chosen, latest, perCard } from "./promql.ts";
import { cardColumns, modelColumn, table, workColumns } from "./table.ts";

const work = "workload, variant, implementation, mode";
const labels = [
  modelColumn,
  ...workColumns,
  { label: "implementation", heading: "Implementation", width: 140 },
  { label: "mode", heading: "Mode", width: 80 },
];

const medianOfModel = (cards: string) => `quantile by (model, ${work}) (0.5, ${cards})`;

/** Of the problems that a sweep tried, each card's best counts. */
const best = (metric: MetricDefinition) => medianOfModel(perCard(latest(chosen(metric)), work));

function againstPeak(unit: Unit, about: Pick<About, "title" | "unit" | "whenEmpty" | "height">) {
  const { sustained, peak } = throughputMetrics[unit];
  const description =
    "The median, over the chosen cards of each model, of the latest sustained rate on the card's best problem. The peak is the hardware's limit at its highest clock, and is not known for every card.";
  return table(
    { ...about, description, width: 24 },
    {
      labels,
      values: [
        { heading: "Sustained", expression: best(sustained) },
        { heading: "Peak", expression: best(peak) },
        {
          heading: "Of peak",
          expression: `${best(sustained)} / ${best(peak)}`,
          unit: "percentunit",
          decimals: 0,
          colours: colours("blue"),
          bar: true,
        },
      ],
      sortBy: { heading: "Sustained", descending: true },
    },
  );
}

function overPower(unit: Unit): string {
  const rate = latest(chosen(throughputMetrics[unit].sustained));
  const power = latest(chosen(workloadMetrics.sustainedPower));
  return `${rate} / (${power} > 0)`;
}

const perJoule = (unit: Unit) => medianOfModel(perCard(overPower(unit), work));

const efficiency = table(
  {
    title: "Work per joule",
    description:
      "The sustained rate over the power that the card drew for it, as the median of each model. A rate per watt is work per joule.",
    unit: "flops",
    whenEmpty: "No compute or memory work was measured on a card that reports its power",
    width: 24,
  },
  {
    labels,
    values: [
      { heading: "Compute per watt", expression: perJoule("flop/s") },
      { heading: "Integer per watt", expression: perJoule("op/s"), unit: "ops" },
      { heading: "Memory per watt", expression: perJoule("B/s"), unit: "Bps" },
    ],
    sortBy: { heading: "Compute per watt", descending: true },
  },
);

const images = throughputMetrics["image/s"].sustained;
/** A rate holds for its batch size, so those stay apart. */
const ofBatch = `${work}, problem`;
const medianOfBatch = (cards: string) => `quantile by (model, ${ofBatch}) (0.5, ${perCard(cards, ofBatch)})`;
const imagesIn = (variant: string) => perCard(latest(chosen(images, `variant="${variant}"`)), ofBatch);

const training = table(
  {
    title: "Training",
    description:
      "The median, over the chosen cards of each model, of the latest sustained rate. FP16 over FP32 is of cards that ran both on the same batch. Memory is what the workload holds, and an image for each joule is the rate over the card's power.",
    unit: "none",
    whenEmpty: "Not measured in this time range. Run: burnwatch bench train-resnet50 --linger 30s",
    width: 24,
    height: 12,
  },
  {
    labels: [...labels, { label: "problem", heading: "Batch", width: 130 }],
    values: [
      { heading: "Images a second", expression: medianOfBatch(latest(chosen(images))), decimals: 0 },
      {
        heading: "FP16 over FP32",
        expression: medianOfBatch(`${imagesIn("fp16")} / ignoring (variant) group_left () ${imagesIn("fp32")}`),
        decimals: 2,
      },
      {
        heading: "Memory",
        expression: medianOfBatch(`${latest(chosen(workloadMetrics.memory))} and ${latest(chosen(images))}`),
        unit: "bytes",
        decimals: 1,
      },
      { heading: "Images a joule", expression: medianOfBatch(overPower("image/s")), decimals: 2 },
    ],
    sortBy: { heading: "Workload" },
  },
);

const tokens = throughputMetrics["token/s"];

const transformers = table(
  {
    title: "Transformer training",
    description:
      "The median, over the chosen cards of each model, of the latest sustained rate. The peak is the rate at which the model's products alone would use all of the card's arithmetic at its highest clock.",
    unit: "none",
    whenEmpty: "Not measured in this time range. Run: burnwatch bench train-gpt2 --linger 30s",
    width: 24,
    height: 6,
  },
  {
    labels: [...labels, { label: "problem", heading: "Batch", width: 130 }],
    values: [
      { heading: "Tokens a second", expression: medianOfBatch(latest(chosen(tokens.sustained))), decimals: 0 },
      {
        heading: "Of peak",
        expression: medianOfBatch(`${latest(chosen(tokens.sustained))} / ${latest(chosen(tokens.peak))}`),
        unit: "percentunit",
        decimals: 0,
      },
      { heading: "Tokens a joule", expression: medianOfBatch(overPower("token/s")), decimals: 0 },
    ],
    sortBy: { heading: "Tokens a second", descending: true },
  },
);

const perLink = (metric: MetricDefinition) => perCard(latest(chosen(metric)), "peer_gpu");

const links = ({ slowLinkRatio }: Thresholds) =>
  table(
    {
      title: "Links between cards",
      description:
        "The latest checked copies from each chosen card to each other, slowest first. Only links that have like links are compared. A wrong copy may be the fault of either card, or of the way between.",
      unit: "Bps",
      whenEmpty: "Not measured in this time range. Run: burnwatch bench --links --linger 30s",
      width: 24,
    },
    {
      labels: [...cardColumns, { label: "peer_gpu", heading: "To GPU", width: 80 }],
      values: [
        { heading: "Rate", expression: perLink(linkMetrics.rate) },
        {
          heading: "Of like links",
          expression: perLink(linkMetrics.referenceRatio),
          unit: "percentunit",
          decimals: 0,
          colours: colours("orange", [1 - slowLinkRatio, "text"]),
        },
        { heading: "Wrong copies", expression: perLink(linkMetrics.errors), unit: "short", colours: redFromOne },
      ],
      sortBy: { heading: "Rate" },
    },
  );

const allReduce = table(
  {
    title: "All-reduce",
    description:
      "The latest bus bandwidth of each host's cards, among themselves or with those of a partner node, slowest first. Compare rows of one size. Every sum was checked.",
    unit: "Bps",
    whenEmpty: "Not measured in this time range. Run: burnwatch bench all-reduce --linger 30s",
    width: 24,
  },
  {
    labels: [
      { label: "instance", heading: "Host", width: 200 },
      { label: "partner", heading: "Partner", width: 200 },
      { label: "problem", heading: "Size", width: 130 },
      { label: "implementation", heading: "By", width: 130 },
    ],
    values: [
      {
        heading: "Bus bandwidth",
        expression: `min by (instance, partner, problem, implementation) (${latest(chosen(linkMetrics.allReduceRate))})`,
      },
    ],
    sortBy: { heading: "Bus bandwidth" },
  },
);

export const benchmarks = (thresholds: Thresholds): Board => ({
  name: "benchmarks",
  title: "Benchmarks",
  description: "What each model sustains, against its peak and for each joule.",
  span: "30m",
  refresh: "1m",
  panels: [
    againstPeak("flop/s", {
      title: "Floating point, by precision",
      unit: "flops",
      whenEmpty: "Not measured in this time range. Run: burnwatch bench --linger 30s",
    }),
    againstPeak("op/s", {
      title: "Integer, by precision",
      unit: "ops",
      whenEmpty: "Not measured in this time range. Run: burnwatch bench gemm-int8 --linger 30s",
      height: 6,
    }),
    againstPeak("B/s", {
      title: "Memory levels and the link",
      unit: "Bps",
      whenEmpty: "Not measured in this time range. Run: burnwatch bench memory-l2 memory-global --linger 30s",
    }),
    training,
    transformers,
    efficiency,
    links(thresholds),
    allReduce,
  ],
});

// What runs have found, for the dashboards that show many cards.
import { cardMetrics, runMetrics, type Verdict } from "@burnwatch/contract";
import * as common from "@grafana/grafana-foundation-sdk/common";
import { MappingType } from "@grafana/grafana-foundation-sdk/dashboard";
import { linkToCard } from "./links.ts";
import { figure, redFromOne } from "./panels.ts";
import { cardLabels, cardLegend, chosen, firstOf, latest, onChosenHosts, perCard, series } from "./promql.ts";
import { cardColumns, table } from "./table.ts";

/** More would be too small for their names. */
const mostTiles = 16;

export const runGoesOn = `${series(runMetrics.active, onChosenHosts)} == 1`;
const notAnswering = `${chosen(cardMetrics.up)} == 0`;

const withVerdict = (verdict: Verdict) => `${latest(chosen(runMetrics.cardVerdict, `verdict="${verdict}"`))} == 1`;
const whileRunning = (cards: string) =>
  `${cards} and on (instance) ${runGoesOn} unless on (instance, uuid) ${chosen(runMetrics.cardEnd)}`;

/** The worst first. A card shows the first that holds, so an earlier pass hides nothing. */
const states = [
  { text: "Fail", color: "red", cards: withVerdict("fail") },
  { text: "Not answering", color: "red", cards: notAnswering },
  { text: "Running, warned", color: "orange", cards: whileRunning(`${chosen(runMetrics.finding)} == 1`) },
  { text: "Running", color: "blue", cards: whileRunning(chosen(runMetrics.cardVerdict, 'verdict="untested"')) },
  { text: "Untested", color: "purple", cards: withVerdict("untested") },
  { text: "Warn", color: "orange", cards: withVerdict("warn") },
  { text: "Pass", color: "green", cards: withVerdict("pass") },
  { text: "No run", color: "#6e6e6e", cards: chosen(cardMetrics.up) },
].map((state, index, all) => ({ ...state, rank: all.length - index }));

export function verdictTiles() {
  const ranks = firstOf(...states.map(({ cards, rank }) => `group by (${cardLabels}) (${cards}) * ${rank}`));
  const options = Object.fromEntries(states.map(({ rank, text, color }) => [rank, { text, color }]));
  const about = {
    title: `Verdicts, worst first (up to ${mostTiles} cards)`,
    description:
      "Each card's latest verdict in the time range. A card can fail at any moment, but passes only when its run ends. Click a tile for the card's history.",
    unit: "none",
    whenEmpty: "No cards. Is Prometheus scraping burnwatch?",
    width: 24,
    height: 6,
  } as const;
  return figure(about, `sort_desc(topk(${mostTiles}, ${ranks}))`, cardLegend)
    .mappings([{ type: MappingType.ValueToText, options }])
    .colorMode(common.BigValueColorMode.BackgroundSolid)
    .textMode(common.BigValueTextMode.ValueAndName)
    .wideLayout(false)
    .text(new common.VizTextDisplayOptionsBuilder().titleSize(12).valueSize(20))
    .dataLinks([linkToCard("__field.labels.uuid")]);
}

export const failedCards = (width: number) =>
  figure(
    {
      title: "Cards failed",
      description: "Cards whose latest verdict in the time range is fail.",
      unit: "none",
      whenEmpty: "No run",
      width,
    },
    `sum(${perCard(latest(chosen(runMetrics.cardVerdict, 'verdict="fail"')))})`,
  ).thresholds(redFromOne);

export const findings = (width: number) =>
  table(
    {
      title: "Findings",
      description: "What each card's latest run in the time range has found. The run's report has the figures.",
      unit: "none",
      whenEmpty: "No findings, or no run",
      width,
      height: 7,
    },
    {
      labels: [...cardColumns, { label: "kind", heading: "Finding" }, { label: "cause", heading: "Cause", width: 110 }],
      values: [{ expression: perCard(`${latest(chosen(runMetrics.finding))} == 1`, "kind", "cause") }],
      sortBy: { heading: "Finding", descending: true },
    },
  );

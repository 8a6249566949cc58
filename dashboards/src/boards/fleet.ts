import { cardMetrics, type Thresholds } from "@burnwatch/contract";
import type { Board } from "./board.ts";
import { speed } from "./fleet-speed.ts";
import { celsius, chart, colours, figure, type Line, redFromOne } from "./panels.ts";
import { chosen, perCard } from "./promql.ts";
import { checklist, users } from "./service.ts";
import { hostColumn, table } from "./table.ts";
import { throttledByFault, throttledCards } from "./throttling.ts";
import { alerts, failedCards, findings } from "./verdicts.ts";

const mostLines = 10;

const up = perCard(chosen(cardMetrics.up));
const temperature = chosen(cardMetrics.temperature, 'sensor="core"');
const power = chosen(cardMetrics.power);

const summary = [
  figure(
    { title: "Cards", description: "Cards that are scraped now.", unit: "none", whenEmpty: "None", width: 4 },
    `count(${up})`,
  ),
  figure(
    {
      title: "Not answering",
      description: "Cards that are lost, or whose sensors have stopped answering.",
      unit: "none",
      whenEmpty: "No cards",
      width: 5,
    },
    `sum(1 - ${up})`,
  ).thresholds(redFromOne),
  failedCards(5),
  figure(
    {
      title: "Throttled now",
      description: "Cards that heat or a power brake holds down. The power cap does not count.",
      unit: "none",
      whenEmpty: "Not reported",
      width: 5,
    },
    `sum(${perCard(throttledByFault)})`,
  ).thresholds(colours("text", [1, "orange"])),
  figure(
    {
      title: "Power",
      description: "What the cards that report their power draw together.",
      unit: "watt",
      whenEmpty: "Not reported",
      width: 5,
    },
    `sum(${perCard(power)})`,
  ),
];

/** A line for each of the hosts that come highest. `topk` alone would choose anew at each point. */
function highestHosts(aggregate: "max" | "sum", selector: string): Line {
  const highest = `${aggregate} by (instance) (${perCard(`max_over_time(${selector}[$__range] @ end())`)})`;
  return {
    expression: `${aggregate} by (instance) (${selector}) and on (instance) topk(${mostLines}, ${highest})`,
    legend: "{{instance}}",
  };
}

const hosts = [
  chart(
    {
      title: `Heat by host (the ${mostLines} hottest)`,
      description: "The core temperature of each host's hottest card.",
      unit: celsius,
      whenEmpty: "These cards report no temperature",
      width: 12,
    },
    highestHosts("max", temperature),
  ),
  chart(
    {
      title: `Power by host (the ${mostLines} highest)`,
      description: "What each host's cards draw together.",
      unit: "watt",
      whenEmpty: "These cards report no power",
      width: 12,
    },
    highestHosts("sum", power),
  ).min(0),
  table(
    {
      title: "Hosts now, hottest first",
      description: "Headroom is the fewest degrees that any of the host's cards has left until it slows itself down.",
      unit: celsius,
      whenEmpty: "No host is scraped now",
      width: 24,
    },
    {
      labels: [hostColumn],
      values: [
        { heading: "Cards", expression: `count by (instance) (${up})`, unit: "none" },
        { heading: "Hottest card", expression: `max by (instance) (${temperature})` },
        { heading: "Headroom", expression: `min by (instance) (${chosen(cardMetrics.slowdownHeadroom)})` },
        { heading: "Power", expression: `sum by (instance) (${power})`, unit: "watt" },
      ],
      sortBy: { heading: "Hottest card", descending: true },
    },
  ),
];

export const fleet = (thresholds: Thresholds): Board => ({
  name: "fleet",
  title: "Fleet",
  description:
    "Which cards fail, each card against the others of its model, heat and power by host, and who uses the cards.",
  span: "30m",
  refresh: "1m",
  panels: [checklist, ...summary, alerts, speed(thresholds), findings(12), throttledCards(12), ...hosts, users],
});

import { cardMetrics, runMetrics, throughputMetrics, workloadMetrics } from "@burnwatch/contract";
import { VisibilityMode } from "@grafana/grafana-foundation-sdk/common";
import type { Board } from "./board.ts";
import { celsius, chart, countChart, figure, inColour, type Line, redFromOne, trainingLines } from "./panels.ts";
import { cardLegend, chosen, firstOf, latest, onChosenHosts, perCard, series } from "./promql.ts";
import { reasonColours, throttledCards } from "./throttling.ts";
import { checklists, failedCards, findings, runGoesOn, verdictTiles } from "./verdicts.ts";

const noLoad = "No such work in this time range";

const eachCard = (selector: string): Line => ({ expression: perCard(selector), legend: cardLegend });

const progress = series(runMetrics.progress, onChosenHosts);
const start = series(runMetrics.start, onChosenHosts);
const end = series(runMetrics.end, onChosenHosts);

const summary = [
  figure(
    {
      title: "Progress",
      description: "The share of its planned length that the run has done. Of several hosts, the one furthest behind.",
      unit: "percentunit",
      whenEmpty: "No timed run",
      width: 6,
    },
    `min(${firstOf(progress, `${latest(progress)} unless on (instance) ${runGoesOn}`)})`,
  ).decimals(0),
  figure(
    {
      title: "Elapsed",
      description: "How long the run has gone on, or took. Of several hosts, the longest.",
      unit: "dthms",
      whenEmpty: "No run",
      width: 6,
    },
    `max(${firstOf(`time() - ${start} and on (instance) ${runGoesOn}`, `${latest(end)} - ${latest(start)} > 0`)})`,
  ),
  failedCards(6),
  figure(
    {
      title: "Wrong results",
      description: "Checks that failed in each card's latest run. A single one fails the card.",
      unit: "short",
      whenEmpty: "No run",
      width: 6,
    },
    `sum(${perCard(latest(chosen(runMetrics.errors)), "workload", "variant")})`,
  ).thresholds(redFromOne),
];

const throughput = [
  chart(
    {
      title: "Compute throughput",
      description: "Each card's rate over the last second. It steps when the workload changes: see Workloads.",
      unit: "flops",
      whenEmpty: noLoad,
      width: 12,
    },
    eachCard(chosen(throughputMetrics["flop/s"].rate)),
    { ...eachCard(chosen(throughputMetrics["op/s"].rate)), legend: `${cardLegend}, integer`, unit: "ops" },
    ...trainingLines((unit) => eachCard(chosen(throughputMetrics[unit].rate))),
  ),
  chart(
    {
      title: "Memory and link throughput",
      description: "Bytes that each card moved over the last second, while it ran a memory or PCIe workload.",
      unit: "Bps",
      whenEmpty: noLoad,
      width: 12,
    },
    eachCard(chosen(throughputMetrics["B/s"].rate)),
  ),
  // A step that is one point long makes no line.
].map((panel) => panel.showPoints(VisibilityMode.Always));

const referenceRatios = chosen(workloadMetrics.referenceRatio, 'reference=~"peers|baseline|history"');

const sensors = [
  chart(
    {
      title: "Core clock",
      description: "A rate that falls with the clock points at heat or power. One that falls alone points at the card.",
      unit: "rothz",
      whenEmpty: "These cards report no clock",
      width: 12,
    },
    eachCard(chosen(cardMetrics.clock, 'domain="core"')),
  ),
  chart(
    {
      title: "Temperature",
      description: "Each card's core temperature. The Card dashboard has its other sensors.",
      unit: celsius,
      whenEmpty: "These cards report no temperature",
      width: 12,
    },
    eachCard(chosen(cardMetrics.temperature, 'sensor="core"')),
  ),
  chart(
    {
      title: "Power",
      description: "What each card draws. Under load, a healthy card may sit at its limit.",
      unit: "watt",
      whenEmpty: "These cards report no power",
      width: 12,
    },
    eachCard(chosen(cardMetrics.power)),
  ),
  chart(
    {
      title: "Speed against its reference",
      description:
        "The sustained rate over that of the card's peers, baseline or earlier runs, wherever it does worst. It does not step with the workload, so a slow card stands out.",
      unit: "percentunit",
      whenEmpty: "No peers, baseline or earlier runs to compare with",
      width: 12,
    },
    eachCard(`min without (workload, variant, problem, implementation, reference) (${referenceRatios})`),
  ).axisSoftMin(0.8),
];

const counts = [
  countChart(
    {
      title: "Throttle reasons",
      description: "How many cards each reason holds down. Under load, power_cap is healthy.",
      whenEmpty: "These cards report no throttle reasons",
      width: 8,
    },
    {
      expression: `sum by (reason) (${chosen(cardMetrics.throttleActive, 'reason!="idle"')})`,
      legend: "{{reason}}",
    },
  ).overrides(reasonColours),
  countChart(
    {
      title: "Errors",
      description:
        "Totals of the chosen cards: failed checks in this run, memory errors since the driver was loaded, and XIDs that no application caused.",
      whenEmpty: "No run, and these cards report no errors",
      width: 8,
    },
    { expression: `sum(${chosen(runMetrics.errors)})`, legend: "Wrong results" },
    { expression: `sum(${chosen(cardMetrics.eccErrors, 'type="uncorrectable"')})`, legend: "Uncorrectable ECC" },
    { expression: `sum(${chosen(cardMetrics.xids, 'origin="hardware"')})`, legend: "Hardware XIDs" },
  ).overrides([
    inColour("Wrong results", "red"),
    inColour("Uncorrectable ECC", "orange"),
    inColour("Hardware XIDs", "purple"),
  ]),
  countChart(
    {
      title: "Workloads",
      description: "How many cards loop each workload.",
      whenEmpty: "No load in this time range",
      width: 8,
    },
    {
      expression: `sum by (workload, variant) (${chosen(workloadMetrics.running)})`,
      legend: "{{workload}} {{variant}}",
    },
  ).fillOpacity(20),
];

export const burnIn: Board = {
  name: "burn-in",
  title: "Burn-in",
  description: "A run as it goes: each card's verdict, throughput and sensors.",
  span: "15m",
  refresh: "10s",
  panels: [
    verdictTiles(),
    ...summary,
    findings(12),
    throttledCards(12),
    ...throughput,
    ...sensors,
    ...counts,
    checklists,
  ],
};

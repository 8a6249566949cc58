import {
  applicationXids,
  cardMetrics,
  type MetricDefinition,
  runMetrics,
  throughputMetrics,
  workloadMetrics,
} from "@burnwatch/contract";
import { VisibilityMode } from "@grafana/grafana-foundation-sdk/common";
import type { Board } from "./board.ts";
import { celsius, chart, countChart, type Line, trainingLines } from "./panels.ts";
import { firstOf, perCard, series } from "./promql.ts";
import { gpuColumn, hostColumn, modelColumn, table, userColumns } from "./table.ts";

/** The UUID alone chooses, so that the card is followed from host to host. */
const ofCard = (metric: MetricDefinition, ...matchers: string[]) => series(metric, 'uuid="$card"', ...matchers);

const place = "{{instance}} GPU {{gpu}}";

/**
 * Over weeks a point stands for hours, so it sums up their readings: a short run would fall between two points.
 * It looks ahead, because Grafana puts the last point up to one step before now.
 */
function overTime(summary: "max" | "avg", selector: string, legend: string): Line {
  const labels = [...legend.matchAll(/{{(\w+)}}/g)].flatMap(([, label]) => label ?? []);
  return {
    expression: perCard(`${summary}_over_time(${selector}[$__rate_interval] offset -$__interval)`, ...labels),
    legend: `${legend} · ${place}`,
  };
}

/** The last time at which each series of this was seen above zero, in milliseconds and to five minutes. */
function lastSeen(selector: string, labels: string): string {
  const seen = `(max_over_time(${selector}[5m]) > 0) ^ 0 * time() * 1000`;
  return `max by (instance, gpu, ${labels}) ${firstOf(seen, `max_over_time((${seen})[$__range:5m])`)}`;
}

const latestFirst = { heading: "Last seen", descending: true };

const history = [
  table(
    {
      title: "Where it has been",
      description: "Each host, slot, driver and firmware that the card had in the time range. Times are to 5 minutes.",
      unit: "dateTimeAsIso",
      whenEmpty: "This card was not seen in this time range",
      width: 24,
      height: 5,
    },
    {
      labels: [
        hostColumn,
        gpuColumn,
        modelColumn,
        { label: "pci", heading: "PCI address" },
        { label: "serial", heading: "Serial" },
        { label: "driver", heading: "Driver" },
        { label: "vbios", heading: "VBIOS" },
      ],
      values: [
        { heading: "Last seen", expression: lastSeen(ofCard(cardMetrics.info), "model, pci, serial, driver, vbios") },
      ],
      sortBy: latestFirst,
    },
  ),
  table(
    {
      title: "Findings",
      description: "What was found on the card in the time range, even if only for a while.",
      unit: "dateTimeAsIso",
      whenEmpty: "No findings",
      width: 14,
      height: 5,
    },
    {
      labels: [hostColumn, gpuColumn, { label: "kind", heading: "Finding" }, { label: "cause", heading: "Cause" }],
      values: [{ heading: "Last seen", expression: lastSeen(ofCard(runMetrics.finding), "kind, cause") }],
      sortBy: latestFirst,
    },
  ),
  table(
    {
      title: "XID codes",
      description: `The highest count of each code. ${applicationXids.join(", ")} are an application's fault.`,
      unit: "short",
      whenEmpty: "No XID was reported",
      width: 10,
      height: 5,
    },
    {
      labels: [hostColumn, gpuColumn, { label: "xid", heading: "XID" }],
      values: [
        {
          heading: "Events",
          expression: `max by (instance, gpu, xid) (max_over_time(${ofCard(cardMetrics.xidsByCode)}[$__range]))`,
        },
      ],
      sortBy: { heading: "Events", descending: true },
    },
  ),
];

const notMeasured = "No such work in this time range";
const work = "{{workload}} {{variant}} {{problem}} {{implementation}} {{mode}}";
const sustained = (unit: keyof typeof throughputMetrics) =>
  overTime("avg", ofCard(throughputMetrics[unit].sustained), work);

function workPerClock(): Line {
  const rate = sustained("flop/s");
  const clock = overTime("avg", ofCard(workloadMetrics.sustainedClock), work);
  return { expression: `${rate.expression} / (${clock.expression} > 0)`, legend: rate.legend };
}

const speed = [
  chart(
    {
      title: "Sustained compute rate",
      description:
        "The rate after warm-up, as runs judged it. A new colour is other work, another slot or another host.",
      unit: "flops",
      whenEmpty: notMeasured,
      width: 12,
    },
    sustained("flop/s"),
    { ...sustained("op/s"), unit: "ops" },
    ...trainingLines(sustained),
  ),
  chart(
    {
      title: "Work per clock (FLOP a cycle)",
      description:
        "The sustained rate over the clock that it ran at. Heat and power limits leave it alone, so a fall points at the card.",
      unit: "sishort",
      whenEmpty: "No such work, or the card reports no clock",
      width: 12,
    },
    workPerClock(),
  ),
  chart(
    {
      title: "Sustained memory and link rate",
      description: "Bytes moved a second after warm-up, as runs judged it.",
      unit: "Bps",
      whenEmpty: notMeasured,
      width: 12,
    },
    sustained("B/s"),
  ),
  // An axis that fits the line would make noise look like a fault.
].map((panel) => panel.min(0));

const throttled = overTime("avg", ofCard(cardMetrics.throttleActive, 'reason!="idle"'), "{{reason}}");

const sensors = [
  chart(
    {
      title: "Clocks",
      description: "The mean of the core and memory clocks, idle time included.",
      unit: "rothz",
      whenEmpty: "This card reports no clock",
      width: 12,
    },
    overTime("avg", ofCard(cardMetrics.clock), "{{domain}}"),
  ).min(0),
  chart(
    {
      title: "Highest temperature",
      description: "The highest reading of each sensor. A slow rise at the same power points at the cooling.",
      unit: celsius,
      whenEmpty: "This card reports no temperature",
      width: 8,
    },
    overTime("max", ofCard(cardMetrics.temperature), "{{sensor}}"),
  ).axisSoftMin(30),
  chart(
    {
      title: "Highest power",
      description: "The most that the card drew, and the limit in force.",
      unit: "watt",
      whenEmpty: "This card reports no power",
      width: 8,
    },
    overTime("max", ofCard(cardMetrics.power), "drawn"),
    overTime("max", ofCard(cardMetrics.powerLimit), "limit"),
  ).min(0),
  chart(
    {
      title: "Time throttled",
      description: "The share of readings in which each reason held the clock down. Under load, power_cap is healthy.",
      unit: "percentunit",
      whenEmpty: "No throttling was reported",
      width: 8,
    },
    { ...throttled, expression: `${throttled.expression} > 0` },
  )
    .min(0)
    .max(1),
];

const use = [
  chart(
    {
      title: "Activity",
      description:
        "The mean share of the SMs, of each kind of unit in them, and of the memory's bandwidth that worked.",
      unit: "percentunit",
      whenEmpty: "Only Hopper and later report activity",
      width: 12,
    },
    overTime("avg", ofCard(cardMetrics.activity, 'unit!~"engine|occupancy"'), "{{unit}}"),
  )
    .min(0)
    .max(1),
  chart(
    {
      title: "Traffic",
      description: "The mean of what the card transmitted and received.",
      unit: "Bps",
      whenEmpty: "Only Hopper and later report traffic",
      width: 12,
    },
    overTime("avg", ofCard(cardMetrics.pcieTraffic), "PCIe {{direction}}"),
    overTime("avg", ofCard(cardMetrics.nvlinkTraffic), "NVLink {{direction}}"),
  ).min(0),
];

const users = table(
  {
    title: "Who has used it",
    description: "Each container and Slurm job that had the card in the time range. Their results may bear its faults.",
    unit: "dateTimeAsIso",
    whenEmpty: "No pod or Slurm job was seen",
    width: 24,
    height: 6,
  },
  {
    labels: [hostColumn, gpuColumn, ...userColumns],
    values: [
      {
        heading: "Last seen",
        expression: lastSeen(ofCard(cardMetrics.user), userColumns.map(({ label }) => label).join(", ")),
      },
    ],
    sortBy: latestFirst,
  },
);

const highest = (metric: MetricDefinition, legend: string) => overTime("max", ofCard(metric), legend);

/** One line for all of a card's NVLinks. */
const ofAllLinks = (metric: MetricDefinition, legend: string): Line => ({
  expression: `sum by (instance, gpu) (${highest(metric, "{{link}} {{type}}").expression})`,
  legend: `${legend} · ${place}`,
});

const health = [
  countChart(
    {
      title: "ECC errors and remapped rows",
      description: "Errors since the driver was loaded, and the memory rows that were replaced in the card's life.",
      whenEmpty: "This card reports no ECC",
      width: 12,
    },
    highest(cardMetrics.eccErrors, "{{type}} errors"),
    highest(cardMetrics.remappedRows, "rows, {{type}}"),
  ),
  countChart(
    {
      title: "XID events",
      description:
        "Events that the driver has logged while burnwatch ran. An application's do not speak against the card.",
      whenEmpty: "This card reports no XIDs",
      width: 12,
    },
    highest(cardMetrics.xids, "{{origin}}"),
  ),
  countChart(
    {
      title: "Links",
      description: "The best that PCIe reached, and the NVLinks that were up. An idle card drops to generation 1.",
      whenEmpty: "This card reports no links",
      width: 12,
    },
    highest(cardMetrics.pcieGeneration, "PCIe generation"),
    highest(cardMetrics.pcieLanes, "PCIe lanes"),
    ofAllLinks(cardMetrics.nvlinkUp, "NVLinks up"),
  ),
  countChart(
    {
      title: "Link errors",
      description: "Running totals. A steady rise points at a riser, a cable or the slot.",
      whenEmpty: "This card reports no link errors",
      width: 12,
    },
    highest(cardMetrics.pcieReplays, "PCIe replays"),
    ofAllLinks(cardMetrics.nvlinkErrors, "NVLink errors"),
  ),
];

export const card: Board = {
  name: "card",
  title: "Card",
  description:
    "One card over weeks, in whichever slot and host it was. Host, Model and Cards only shorten the list of cards.",
  span: "14d",
  refresh: "5m",
  oneCard: true,
  // A run that is one point long makes no line.
  panels: [
    ...history,
    ...[...speed, ...sensors, ...health, ...use].map((panel) => panel.showPoints(VisibilityMode.Always)),
    users,
  ],
};

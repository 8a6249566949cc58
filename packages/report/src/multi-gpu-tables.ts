import {
  type ExchangePath,
  fourDigits,
  type LinkResult,
  type MultiGpuResult,
  type NodeResult,
  type Report,
  type ScalingPoint,
  sum,
  workName,
} from "@burnwatch/contract";
import { checkCell, table } from "./bench-tables.ts";
import { cardLabel, formatRate, formatShare } from "./figures.ts";
import { type Column, figure, label } from "./table.ts";
import type { Paint } from "./terminal.ts";

/** A part of the report on work that cards did together, for the terminal and for HTML. */
export interface MultiGpuTable<Item> {
  title: string;
  columns: Column<Item>[];
  items: Item[];
  notes: string[];
}

const pathNames: Record<ExchangePath, string> = {
  direct: "card to card",
  host: "through the host",
  mixed: "partly through the host",
};

const proofNote = (results: MultiGpuResult[]): string[] =>
  results.some(({ proofOnly }) => proofOnly)
    ? [
        "Proof only: ranks shared a card or ran on the CPU. That checks the result, and says nothing of several cards' speed.",
      ]
    : [];

const scalingColumns: Column<ScalingPoint>[] = [
  label("Workload", workName),
  label("By", ({ implementation }) => implementation),
  label("Problem", ({ problem }) => problem),
  figure("Ranks", ({ cards }) => String(cards.length)),
  figure("Cards", ({ cards }) => String(new Set(cards).size)),
  label("Exchange", ({ exchange }) => (exchange ? pathNames[exchange] : "")),
  figure("Sustained", ({ sustained, unit }) => formatRate(sustained, unit)),
  figure("Speed-up", ({ speedUp, proofOnly }) => (proofOnly ? "proof only" : speedUp ? `${speedUp.toFixed(2)}x` : "")),
  figure("Efficiency", ({ efficiency }) => formatShare(efficiency)),
  figure("Checks", checkCell),
];

export function scalingTable({ scaling = [] }: Report): MultiGpuTable<ScalingPoint> {
  return { title: "Scaling", columns: scalingColumns, items: scaling, notes: proofNote(scaling) };
}

const togetherColumns: Column<MultiGpuResult>[] = [
  label("Workload", workName),
  label("By", ({ implementation, exchange }) =>
    exchange ? `${implementation}, ${pathNames[exchange]}` : implementation,
  ),
  label("Problem", ({ problem }) => problem),
  figure("Ranks", ({ cards }) => String(cards.length)),
  figure("Each", ({ sustained, amountPerRepeat, traits }) =>
    sustained && traits?.kind === "all-reduce" ? `${fourDigits((1e6 * amountPerRepeat) / sustained)} us` : "",
  ),
  figure(
    "Sustained",
    ({ sustained, unit, proofOnly }) => (proofOnly ? "proof only " : "") + formatRate(sustained, unit),
  ),
  figure("Checks", checkCell),
];

export function togetherTable({ allReduce = [], fullLoad }: Report): MultiGpuTable<MultiGpuResult> {
  const items = [...allReduce, ...(fullLoad ? [fullLoad] : [])];
  const rates = [
    allReduce.length > 0 && "An all-reduce's rate is bus bandwidth.",
    fullLoad && "The full load's rate is that of GEMM on all cards, beside the other work.",
  ];
  return {
    title: "All cards at once",
    columns: togetherColumns,
    items,
    notes: [rates.filter(Boolean).join(" "), ...proofNote(items)],
  };
}

const faultNames = { "this-node": "this node's", partner: "the partner's", unknown: "not known" };

const nodeColumns: Column<NodeResult>[] = [
  label("Partner", ({ partner }) => partner),
  label("Ended", ({ ending }) => ending),
  label("Problem", ({ problem = "" }) => problem),
  figure("Bus bandwidth", ({ sustained }) => formatRate(sustained, "B/s")),
  figure("Partners with others", ({ reference }) => formatRate(reference, "B/s")),
  figure("Checks", ({ checks, errors = 0 }) => (checks ? checkCell({ checks, errors }) : "")),
  label("Fault", ({ fault }) => (fault ? faultNames[fault] : "")),
];

export const nodeTable = ({ nodes = [] }: Report): MultiGpuTable<NodeResult> => ({
  title: "All-reduce with other nodes",
  columns: nodeColumns,
  items: nodes,
  notes: [],
});

function linkCell(link: LinkResult | undefined): string {
  if (!link) return "";
  if (link.errors > 0) return checkCell(link);
  const rate = link.sustained === undefined ? "?" : fourDigits(link.sustained / 1e9);
  return [link.proofOnly && "proof only", link.slow && "SLOW", link.exchange === "host" && "host", rate]
    .filter(Boolean)
    .join(" ");
}

/** A row for each sender and a column for each receiver. */
export function linkTable({ links = [], cards }: Report): MultiGpuTable<Report["cards"][number]> {
  const linked = cards.filter(({ uuid }) => links.some((link) => link.cards.includes(uuid)));
  const between = (from: string, to: string) => links.find(({ cards }) => cards[0] === from && cards[1] === to);
  const columns = linked.map((to) =>
    figure<typeof to>(`to ${to.gpu}`, (from) => linkCell(between(from.uuid, to.uuid))),
  );
  const relayed = links.some(({ exchange }) => exchange === "host");
  const paths = relayed
    ? 'Those marked "host" went through the host, and any others card to card.'
    : "All went card to card.";
  const compared = links.filter(({ reference }) => reference).length;
  const checked = `Copies checked: ${sum(links.map(({ checks }) => checks))}.`;
  return {
    title: "Links between cards, in GB/s",
    columns: [label("From", cardLabel), ...columns],
    items: linked,
    notes: [`${checked} ${paths} Compared with like links: ${compared} of ${links.length}.`, ...proofNote(links)],
  };
}

/** Empty where there is nothing to show. */
export function multiGpuLines<Item>(
  { title, columns, items, notes }: MultiGpuTable<Item>,
  paint: Paint,
  wrap: (line: string) => string[],
) {
  if (items.length === 0) return [];
  const body = [...table(columns, items, paint), ...notes.flatMap(wrap)];
  return [[paint("bold", title), ...body.map((line) => `  ${line}`)].join("\n")];
}

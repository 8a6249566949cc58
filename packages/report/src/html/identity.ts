import type { CardReport, Report } from "@burnwatch/contract";
import { cardName } from "../charts/legend.ts";
import { formatBytes } from "../figures.ts";
import type { Content } from "./markup.ts";
import { type HtmlColumn, htmlTable } from "./table.ts";
import { badge } from "./verdict.ts";

const cardColumns: HtmlColumn<CardReport>[] = [
  { title: "Card", cell: cardName },
  { title: "Verdict", cell: ({ verdict }) => badge(verdict) },
  { title: "Model", cell: ({ model }) => model },
  { title: "Serial", cell: ({ serial, kind }) => serial ?? (kind === "gpu" && "not reported") },
  { title: "PCI", cell: ({ pci }) => pci },
  { title: "UUID", cell: ({ uuid, kind }) => kind === "gpu" && uuid },
  { title: "Driver", cell: ({ driver }) => driver },
  { title: "VBIOS", cell: ({ vbios }) => vbios },
];

export const cardTable = ({ cards }: Report): Content => htmlTable(cardColumns, cards);

/** The host in one line of text. */
export function hostLine({ host }: Report): string {
  const { hostname, board, cpu, cpuCores, memoryBytes, os, kernel } = host ?? {};
  const parts = [board, cpu, cpuCores && `${cpuCores} cores`, memoryBytes && formatBytes(memoryBytes), os, kernel];
  return [`Host ${hostname ?? "unknown"}`, ...parts].filter(Boolean).join(" · ");
}

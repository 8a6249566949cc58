import type { Card } from "@burnwatch/contract";
import { isMigSlice, isVirtual } from "@burnwatch/hardware";
import type { Evidence } from "../evidence.ts";
import { contradictionsOf, figuresOf } from "../identity.ts";
import type { RowContent } from "./row.ts";

function whyNoFigures(card: Card): string {
  if (isMigSlice(card)) return "no figures are known for a MIG slice";
  if (isVirtual(card)) return "no figures are known for a virtual GPU";
  return `no figures are known for this model${card.pciId ? ` with PCI id ${card.pciId}` : ""}`;
}

export function identity(evidence: Evidence): RowContent {
  const figures = figuresOf(evidence);
  const all = [...contradictionsOf(evidence), ...figures];
  return {
    expected: all.flatMap(({ expected }) => expected ?? []).join(", ") || whyNoFigures(evidence.card),
    got: all.map(({ got }) => got),
    isCovered: figures.some(({ state }) => state !== "unknown"),
    missing: figures.map(({ name, expected, state }) => expected !== undefined && state === "unknown" && name),
  };
}

import type { ComparedRun } from "@burnwatch/contract";
import { hostReference, latestHostRates } from "@burnwatch/verdict";
import { groupBy } from "../card-groups.ts";
import { formatRate, formatShare } from "../figures.ts";
import { type Column, figure, label } from "../table.ts";
import type { MultiGpuRow } from "./comparison.ts";

/** Work by work, from the fastest host to the slowest. `runs` go from the newest to the oldest. */
export function multiGpuRows(runs: ComparedRun[]): MultiGpuRow[] {
  const rates = latestHostRates(runs);
  const referenceOf = hostReference(rates);
  return groupBy(rates, ({ work, problem, cards }) => [work, problem, cards.length]).flatMap((group) =>
    group
      .toSorted((one, other) => other.sustained - one.sustained)
      .map((rate) => {
        const { cards, likeness: _, ...figures } = rate;
        return { ...figures, cards: cards.length, reference: referenceOf(rate) };
      }),
  );
}

export const multiGpuTitle = "Work that each host's cards did together";

export const multiGpuColumns: Column<MultiGpuRow>[] = [
  label("Workload", ({ work }) => work),
  label("Problem", ({ problem }) => problem),
  figure("Cards", ({ cards }) => String(cards)),
  label("Host", ({ host }) => host),
  label("By", ({ implementation }) => implementation),
  figure("Sustained", ({ sustained, unit }) => formatRate(sustained, unit)),
  figure("Of other hosts", ({ sustained, reference }) => formatShare(reference && sustained / reference)),
  figure("Speed-up", ({ speedUp }) => (speedUp ? `${speedUp.toFixed(2)}x` : "")),
  figure("Efficiency", ({ efficiency }) => formatShare(efficiency)),
];

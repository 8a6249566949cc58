import { boardOf, type ComparedRun } from "@burnwatch/contract";

/** A note for each host that has GPUs which none of its runs selected. `runs` go from the newest to the oldest. */
export function gpusLeftOut(runs: ComparedRun[]): string[] {
  const hosts = new Map<string, { found: number; boards: Set<string> }>();
  for (const { host, report } of runs) {
    const known = hosts.get(host) ?? { found: report.gpusFound ?? 0, boards: new Set() };
    for (const card of report.cards) if (card.kind === "gpu") known.boards.add(boardOf(card));
    hosts.set(host, known);
  }
  return [...hosts]
    .filter(([, { found, boards }]) => boards.size > 0 && boards.size < found)
    .map(([host, { found, boards }]) => `Only ${boards.size} of the ${found} GPUs of ${host} were tested.`);
}

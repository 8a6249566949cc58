// Which other cards a card's slot has held, and what has become of a card that its host no longer has.
import { boardOf, type CardInRun, type CardReport, type ComparedRun } from "@burnwatch/contract";

export interface Departure {
  /** The first run that found its slot empty. */
  absentFrom?: ComparedRun;
  /** The other cards that its slot has held since, the newest first. */
  successors: CardInRun[];
}

/** Two hosts may have one name, but then they share no card and no counter. */
const isSameHost = ({ report: one }: ComparedRun, { report: other }: ComparedRun): boolean =>
  one.cards.some(({ uuid }) => other.cards.some((card) => card.uuid === uuid)) ||
  Object.keys(one.order ?? {}).some((name) => other.order?.[name] !== undefined);

/** The other cards that had this one's slot in these runs of its host's name, in their order. */
export function othersInSlot({ run, card }: CardInRun, runs: ComparedRun[]): CardInRun[] {
  const isInSlot = (other: CardReport) => card.pci && other.pci === card.pci && boardOf(other) !== boardOf(card);
  return runs
    .filter((each) => isSameHost(run, each))
    .flatMap((each) => each.report.cards.filter(isInSlot).map((other) => ({ run: each, card: other })));
}

/** `later` are the runs of its host's name since the card's last, the newest first. Undefined while it may still be there. */
export function departureOf({ run, card }: CardInRun, later: ComparedRun[]): Departure | undefined {
  // A MIG slice goes whenever its board is divided anew.
  if (!card.pci || card.board) return undefined;
  const own = later.filter((each) => isSameHost(run, each));
  const isInSlot = ({ pci }: { pci?: string }) => pci === card.pci;
  const successors = othersInSlot({ run, card }, later);
  const count = Math.max(run.report.gpusFound ?? 0, run.report.cards.length);
  const absentFrom = own.findLast(
    ({ report: { cards, leftOut = [], gpusFound = count } }) =>
      gpusFound < count && ![...cards, ...leftOut].some(isInSlot),
  );
  return absentFrom || successors.length > 0 ? { absentFrom, successors } : undefined;
}

// What stands beside a verdict wherever it is shown, so that a pass is not taken for more than it is.
import {
  type CardReport,
  checklistItems,
  counted,
  hasPassed,
  type Report,
  type Verdict,
  verdicts,
} from "@burnwatch/contract";

export interface Judged extends Pick<Report, "verdict" | "leftOut"> {
  cards: (Pick<CardReport, "verdict" | "kind"> & Partial<Pick<CardReport, "checklist">>)[];
}

/** The line names about this many parts of rows, and counts the rest. The checklist names them all. */
const mostParts = 6;

/** Such as `1 fail, 7 pass`. */
export function verdictCounts(cards: { verdict: Verdict }[]): string {
  const counts = verdicts.toReversed().flatMap((each) => {
    const count = cards.filter((card) => card.verdict === each).length;
    return count > 0 ? [`${count} ${each}`] : [];
  });
  return counts.join(", ");
}

function shareOfGpus({ cards, leftOut = [] }: Judged): string | false {
  const others = leftOut.filter(({ reason }) => reason === "hidden" || reason === "not-selected").length;
  const tested = cards.filter(({ kind }) => kind === "gpu").length;
  return others > 0 && `${tested} of ${counted(tested + others, "GPU")}`;
}

function notCovered({ cards }: Judged): string {
  const rows = checklistItems.map((item) => {
    const ofCards = cards.flatMap(({ checklist = [] }) => checklist.filter((row) => row.item === item));
    const parts = [...new Set(ofCards.flatMap((row) => row.notCovered ?? []))];
    return { item, parts, uncovered: ofCards.filter(({ state }) => state === "not-covered").length };
  });
  const whole = rows
    .filter(({ uncovered }) => uncovered > 0)
    .map(({ item, uncovered }) => (uncovered < cards.length ? `${item} on ${counted(uncovered, "card")}` : item));
  const partial = rows.filter(({ parts }) => parts.length > 0);
  const room = Math.max(1, Math.floor(mostParts / partial.length));
  const named = partial.map(({ item, parts }) => {
    const shown = parts.length > room + 1 ? [...parts.slice(0, room), `${parts.length - room} more`] : parts;
    return `${item} (${shown.join(", ")})`;
  });
  return [whole.join(", "), named.length > 0 && `parts of ${named.join(", ")}`].filter(Boolean).join("; ");
}

/** Such as `Covers 1 of 2 GPUs. Not covered: speed; parts of memory (ECC errors).` Empty if nothing was left out. */
export function verdictScope(judged: Judged): string {
  const share = shareOfGpus(judged);
  const gaps = hasPassed(judged) && notCovered(judged);
  return [share && `Covers ${share}.`, gaps && `Not covered: ${gaps}.`].filter(Boolean).join(" ");
}

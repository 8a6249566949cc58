import type { CardReport, ChecklistItem, ChecklistState } from "@burnwatch/contract";
import { type Group, mergeTexts } from "./card-groups.ts";
import { plainText } from "./plain-text.ts";
import { formatTable } from "./table.ts";
import type { Paint, Style } from "./terminal.ts";
import { wrap } from "./terminal.ts";

/** A row of one card's checklist, or of several that were judged alike. */
export interface ShownRow {
  item: ChecklistItem;
  state: ChecklistState;
  expected: string[];
  got: string[];
}

export function checklistRows(cards: Group<CardReport>, isRunning = false): ShownRow[] {
  return cards[0].checklist.map(({ item, state, notCovered }, index) => {
    const merged = (cell: "expected" | "got") =>
      mergeTexts(cards.map((card) => ({ card, text: card.checklist[index]?.[cell] ?? "" })));
    const gaps = notCovered ? [`not covered${isRunning ? " so far" : ""}: ${notCovered.join(", ")}`] : [];
    return { item, state, expected: merged("expected"), got: [...merged("got"), ...gaps] };
  });
}

/** Capitals make trouble stand out where there is no colour. */
const states: Record<ChecklistState, { text: string; style: Style }> = {
  pass: { text: "pass", style: "green" },
  warn: { text: "WARN", style: "yellow" },
  fail: { text: "FAIL", style: "red" },
  unchecked: { text: "UNCHECKED", style: "yellow" },
  "not-covered": { text: "not covered", style: "dim" },
};

const narrowestCell = 12;
/** Of the room for both, since a card gives more figures than are expected of it. */
const expectedShare = 0.44;
const longest = (texts: string[]): number => Math.max(...texts.map(({ length }) => length));

/** Breaks after commas, so that each figure stays with its words, unless that takes more lines. */
const cellLines = (texts: string[], width: number): string[] =>
  texts.map(plainText).flatMap((text) => {
    const byWords = wrap(text, width, { indent: "" });
    const byClauses = wrap(text, width, { breaks: /(?<=[,;] )/, indent: "" });
    return byClauses.length <= byWords.length && longest(byClauses) <= width ? byClauses : byWords;
  });

/** The checklist for a terminal, with what was expected beside what was got. */
export function checklistLines(rows: ShownRow[], paint: Paint, width: number): string[] {
  if (rows.length === 0) return [];
  const front = longest(rows.map(({ item }) => item)) + longest(rows.map(({ state }) => states[state].text));
  const room = Math.max(width - front - 3 * "  ".length, 2 * narrowestCell);
  const fairShare = Math.max(Math.round(room * expectedShare), room - longest(rows.flatMap(({ got }) => got)));
  const expectedWidth = longest(rows.flatMap(({ expected }) => cellLines(expected, fairShare)));
  const lines = rows.flatMap((row) => {
    const [expected, got] = [cellLines(row.expected, fairShare), cellLines(row.got, room - expectedWidth)];
    const { text, style } = states[row.state];
    return Array.from({ length: Math.max(expected.length, got.length) }, (_, line) => ({
      style,
      cells: [...(line === 0 ? [row.item, text] : ["", ""]), expected[line] ?? "", got[line] ?? ""],
    }));
  });
  const decorate = (text: string, row: number, column: number) =>
    row === 0 || column === 1 ? paint(lines[row - 1]?.style ?? "dim", text) : text;
  return formatTable([["", "", "Expected", "Got"], ...lines.map(({ cells }) => cells)], { decorate }).split("\n");
}

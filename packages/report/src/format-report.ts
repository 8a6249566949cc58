import { type CardReport, type Coverage, type Finding, type Report, workName } from "@burnwatch/contract";
import { benchLines } from "./bench-tables.ts";
import { burnLines } from "./burn-table.ts";
import { cardGroups, type Group, gravestFirst, groupByText, groupLabel } from "./card-groups.ts";
import { checklistLines, checklistRows } from "./checklist.ts";
import { cardLabel } from "./figures.ts";
import { linkTable, multiGpuLines, nodeTable, scalingTable, togetherTable } from "./multi-gpu-tables.ts";
import { nextSteps } from "./next-steps.ts";
import { plainText } from "./plain-text.ts";
import { formatTable } from "./table.ts";
import { type Paint, painter, verdictStyles, wrap } from "./terminal.ts";
import { type Judged, verdictCounts, verdictScope } from "./verdict-scope.ts";

const indent = "  ";
/** In a pipe a sentence stays one line, and a table is laid out for this width. */
const usualColumns = 80;

/** The cards, with the gravest nearest to the run's verdict, which comes last. There is no final line break. */
export function formatReport(report: Report, options: { color: boolean; columns?: number }): string {
  const paint = painter(options.color);
  const groups = cardGroups(report.cards).sort((one, other) => gravestFirst(other, one));
  const closing = [
    ...report.findings.map((finding) => findingLine(finding, paint)),
    ...report.untested.flatMap(({ message, advice }) => [
      untestedLine(message, paint),
      ...(advice ? [indent + plainText(advice)] : []),
    ]),
    ...report.notes.map(plainText),
    summary(report, paint),
  ];
  const wrapIndented = (line: string) => wrap(line, options.columns && options.columns - indent.length);
  return [
    ...groups.map((cards) => cardSection(cards, report, paint, options.columns)),
    ...multiGpuLines(linkTable(report), paint, wrapIndented),
    ...multiGpuLines(togetherTable(report), paint, wrapIndented),
    ...multiGpuLines(nodeTable(report), paint, wrapIndented),
    ...multiGpuLines(scalingTable(report), paint, wrapIndented),
    closing.flatMap((line) => wrap(line, options.columns)).join("\n"),
  ].join("\n\n");
}

/** The answer comes first: the checklist, what was found and what to do. The rates follow. */
function cardSection(cards: Group<CardReport>, { mode }: Report, paint: Paint, columns?: number): string {
  const [{ model, verdict, findings, untested }] = cards;
  const width = (columns ?? usualColumns) - indent.length;
  const wrapped = (lines: string[]) => lines.flatMap((line) => wrap(line, columns && width));
  const title = [
    paint("bold", plainText(`${groupLabel(cards)}  ${model}`)),
    paint(verdictStyles[verdict], verdict.toUpperCase()),
  ];
  const answer = [
    ...findings.map((finding) => findingLine(finding, paint)),
    ...untested.map(({ message }) => untestedLine(message, paint)),
    ...nextSteps(cards).map((step) => `${paint("bold", "Next:")} ${plainText(step)}`),
  ];
  const rates =
    mode === "bench" ? cards.flatMap((card) => benchBlock(card, cards, paint)) : burnLines(cards, paint, width);
  const notes = groupByText(cards, notesOn).map(({ item, subject, isOfAll }) =>
    isOfAll ? item : `${subject}: ${item}`,
  );
  const blocks = [
    [...nameLines(cards).map((line) => paint("dim", line)), ...checklistLines(checklistRows(cards), paint, width)],
    wrapped(answer),
    [...rates, ...wrapped(notes.map(plainText))],
  ];
  const body = blocks
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
  return [...wrap(title.join("  "), columns), ...body.map((line) => line && indent + line)].join("\n").trimEnd();
}

function nameLines(cards: CardReport[]): string[] {
  const rows = cards
    .filter(({ kind }) => kind === "gpu")
    .map((card) =>
      [cards.length > 1 && cardLabel(card), card.pci, card.uuid].filter((name) => typeof name === "string"),
    );
  return rows.length > 0 ? formatTable(rows).split("\n") : [];
}

/** A benchmark is run for its figures, so each card keeps its own. */
function benchBlock(card: CardReport, group: CardReport[], paint: Paint): string[] {
  const lines = benchLines(card.results, paint);
  return group.length > 1 && lines.length > 0 ? [paint("bold", cardLabel(card)), ...lines] : lines;
}

export const findingLine = ({ kind, severity, message }: Finding, paint: Paint): string =>
  `${paint(verdictStyles[severity], `${kind}:`)} ${plainText(message)}`;

const untestedLine = (message: string, paint: Paint): string => `${paint("yellow", "untested:")} ${plainText(message)}`;

function notesOn({ coverage, untested }: CardReport): string[] {
  const unexplained = coverage.skipped.filter(
    (skip) => !untested.some(({ message }) => message.includes(skip.message)),
  );
  return [...notRun(unexplained), ...coverage.notes];
}

/** One line for each reason. */
export function notRun(skipped: Coverage["skipped"]): string[] {
  return [...new Set(skipped.map(({ message }) => message))].map((reason) => {
    const steps = skipped.filter(({ message }) => message === reason);
    const names = steps.map((step) => [workName(step), step.problem].filter(Boolean).join(" "));
    return `Not run (${names.join(", ")}): ${reason}`;
  });
}

/** The verdict's own line. */
export function summary(judged: Judged, paint: Paint = painter(false)): string {
  const { verdict, cards } = judged;
  const tally = cards.length > 1 ? ` (cards: ${verdictCounts(cards)})` : "";
  const scope = plainText(verdictScope(judged));
  return `Verdict: ${paint("bold", paint(verdictStyles[verdict], verdict.toUpperCase()))}${tally}${scope && `. ${scope}`}`;
}

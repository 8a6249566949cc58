import {
  type CardReport,
  type Finding,
  type Report,
  type Result,
  type Shortfall,
  verdicts,
  workName,
} from "@burnwatch/contract";
import {
  cardLabel,
  formatBytes,
  formatClock,
  formatPower,
  formatRate,
  formatShare,
  formatTemperature,
  formatTime,
} from "./figures.ts";
import { type Paint, painter, verdictStyles } from "./paint.ts";
import { plainText } from "./plain-text.ts";
import { type Column, formatColumns } from "./table.ts";

const column = (title: string, cell: (result: Result) => string, figure = true): Column<Result> => ({
  title,
  cell,
  figure,
});

const what = [column("Workload", workName, false), column("By", ({ implementation }) => implementation, false)];
const sustained = column("Sustained", ({ sustained, unit }) => formatRate(sustained, unit));
const ofPeak = column("Of peak", ({ shareOfPeak }) => formatShare(shareOfPeak));
const outcome = [
  column("Clock", ({ clockHertz }) => formatClock(clockHertz)),
  column("Power", ({ powerWatts }) => formatPower(powerWatts)),
  column("Checks", ({ checks }) => String(checks)),
  column("Errors", ({ errors }) => String(errors)),
];
const burnColumns = [...what, sustained, ofPeak, ...outcome];
const benchColumns = [
  ...what,
  column("Problem", ({ problem }) => problem, false),
  sustained,
  column("Burst", ({ burst, unit }) => formatRate(burst, unit)),
  ofPeak,
  column("At clock", ({ shareOfPeakAtClock }) => formatShare(shareOfPeakAtClock)),
  ...outcome,
];

/** Each card with its figures, reasons and coverage, then the run's verdict. There is no final line break. */
export function formatReport(report: Report, options: { color: boolean }): string {
  const paint = painter(options.color);
  const columns = report.mode === "bench" ? benchColumns : burnColumns;
  const closing = [...reasons(report, paint), ...report.notes.map(plainText), summary(report, paint)];
  return [...report.cards.map((card) => cardSection(card, columns, paint)), closing.join("\n")].join("\n\n");
}

function cardSection(card: CardReport, columns: Column<Result>[], paint: Paint): string {
  const names = card.kind === "gpu" ? [card.pci, card.uuid].filter(Boolean).join("  ") : "";
  const title = [
    paint("bold", plainText(`${cardLabel(card)}  ${card.model}`)),
    paint(verdictStyles[card.verdict], card.verdict.toUpperCase()),
    ...(names ? [paint("dim", plainText(names))] : []),
  ];
  const table = formatColumns(columns, card.results, (text, result, { title }) => {
    if (!result) return paint("dim", text);
    return title === "Errors" && result.errors > 0 ? paint("red", text) : text;
  });
  const body = [...reasons(card, paint), ...(table ? table.split("\n") : []), ...coverage(card).map(plainText)];
  return [title.join("  "), ...body.map((line) => `  ${line}`)].join("\n");
}

export const findingLine = ({ kind, severity, message }: Finding, paint: Paint): string =>
  `${paint(verdictStyles[severity], `${kind}:`)} ${plainText(message)}`;

function reasons({ findings, untested }: { findings: Finding[]; untested: Shortfall[] }, paint: Paint): string[] {
  return [
    ...findings.map((finding) => findingLine(finding, paint)),
    ...untested.flatMap(({ message, advice }) => [
      `${paint("yellow", "untested:")} ${plainText(message)}`,
      ...(advice ? [`  ${plainText(advice)}`] : []),
    ]),
  ];
}

function coverage({ coverage, untested }: CardReport): string[] {
  const { maxTemperatureCelsius, maxPowerWatts, powerLimitWatts } = coverage;
  const limit = powerLimitWatts === undefined ? "" : ` of ${formatPower(powerLimitWatts)}`;
  const reached = [
    formatTemperature(maxTemperatureCelsius),
    maxPowerWatts && formatPower(maxPowerWatts) + limit,
  ].filter(Boolean);
  const load = `Loaded for ${formatTime(coverage.loadSeconds)}, on up to ${formatBytes(coverage.memoryBytes)} of memory.`;
  const unexplained = coverage.skipped.filter(
    (skip) => !untested.some(({ message }) => message.includes(skip.message)),
  );
  return [
    ...(coverage.loadSeconds > 0 ? [reached.length > 0 ? `${load} Reached ${reached.join(" and ")}.` : load] : []),
    ...unexplained.map((skip) => `Not run: ${workName(skip)}. ${skip.message}`),
    ...coverage.notes,
  ];
}

function summary({ verdict, cards }: Report, paint: Paint): string {
  const counts = verdicts.toReversed().flatMap((each) => {
    const count = cards.filter((card) => card.verdict === each).length;
    return count > 0 ? [`${count} ${each}`] : [];
  });
  const tally = cards.length > 1 ? ` (cards: ${counts.join(", ")})` : "";
  return `Verdict: ${paint("bold", paint(verdictStyles[verdict], verdict.toUpperCase()))}${tally}`;
}

export { formatBenchCsv } from "./bench-csv.ts";
export type { Comparison } from "./compare/comparison.ts";
export { formatComparisonCsv } from "./compare/comparison-csv.ts";
export { type EnclosedRun, formatReturnNote, runsWithFindings } from "./compare/evidence.ts";
export { formatFleetPage } from "./compare/fleet-page.ts";
export { formatComparison } from "./compare/format-comparison.ts";
export { parsePrices } from "./compare/prices.ts";
export { rank } from "./compare/rank.ts";
export { formatReport, summary } from "./format-report.ts";
export { withCommands } from "./html/findings.ts";
export { type ReportFileName, reportFileNames, scriptedDocument } from "./html/frame.ts";
export {
  finalUpdate,
  type LiveHost,
  type LiveUpdate,
  runningUpdate,
  waitingUpdate,
  watchingUpdate,
} from "./html/live-view.ts";
export { html } from "./html/markup.ts";
export type { RunView } from "./html/run-view.ts";
export { formatJunit } from "./junit.ts";
export { plainText } from "./plain-text.ts";
export { Progress } from "./progress.ts";
export { createProgressView } from "./progress-view.ts";
export { formatLastReadings, stepName } from "./readings.ts";
export { reportFormats } from "./report-files.ts";
export { formatTable } from "./table.ts";
export { formatTimeSeriesCsv } from "./timeline/time-series-csv.ts";
export { Timeline } from "./timeline/timeline.ts";

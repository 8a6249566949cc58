export { formatBenchCsv } from "./bench-csv.ts";
export { formatReport } from "./format-report.ts";
export { plainText } from "./plain-text.ts";
export { createProgressView, type ProgressView } from "./progress-view.ts";
export { formatTable } from "./table.ts";

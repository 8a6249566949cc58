import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Report, Settings, StreamEvent } from "@burnwatch/contract";
import { createProgressView, formatBenchCsv, formatReport, summary } from "@burnwatch/report";
import { reportName } from "@burnwatch/runner";
import { statusOf } from "./exit.ts";
import { print, printJson, tell, useColor } from "./output.ts";

/** Shows a run's progress on stderr and then its report on stdout, and keeps the exit status up with the verdict. */
export class RunDisplay {
  readonly #view = createProgressView(process.stderr);

  constructor(private readonly settings: Settings) {}

  onEvent(event: StreamEvent): void {
    if (event.type === "judgement") process.exitCode = statusOf(event.report.verdict, this.settings["fail-on"]);
    this.#view.onEvent(event);
  }

  /** Gives the exit status. */
  async finish(report: Report, runDirectory: string): Promise<number> {
    this.#view.close();
    if (existsSync(join(runDirectory, reportName))) tell(`The run's files are in ${runDirectory}`);
    if (this.settings.json) printJson(report);
    else if (this.settings.csv) await printCsv(report);
    else print(formatReport(report, { color: useColor(), columns: process.stdout.columns || undefined }));
    return statusOf(report.verdict, this.settings["fail-on"]);
  }
}

/** The rows have no place for what holds for the whole run, so that goes to stderr. */
async function printCsv(report: Report): Promise<void> {
  for (const { message } of [...report.findings, ...report.untested]) tell(message);
  for (const note of report.notes) tell(note);
  tell(summary(report));
  print(await formatBenchCsv(report));
}

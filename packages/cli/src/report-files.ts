import { join } from "node:path";
import { type Report, type Settings, within } from "@burnwatch/contract";
import { formatBenchCsv, formatHtml, formatJunit, type Timeline } from "@burnwatch/report";
import { saveText, workloads } from "@burnwatch/runner";
import { tell } from "./output.ts";
import { reasonOf } from "./system-error.ts";

const patienceSeconds = 10;

/** Writes the report for people, CI systems and spreadsheets. Trouble with the disk never changes the verdict. */
export async function saveReportFiles(
  directory: string,
  report: Report,
  timeline: Timeline,
  settings: Settings,
): Promise<void> {
  const names = workloads.map(({ name }) => name);
  const files = {
    "report.html": formatHtml(report, timeline, names),
    "junit.xml": await formatJunit(report, settings["fail-on"]),
    "results.csv": await formatBenchCsv(report),
  };
  const saving = Object.entries(files).map(([name, text]) => {
    const path = join(directory, name);
    return saveText(path, text).catch((error: unknown) => tell(`${path} was not saved: ${reasonOf(error)}.`));
  });
  if (!(await within(patienceSeconds, Promise.all(saving)))) tell(`The disk of ${directory} does not answer.`);
}

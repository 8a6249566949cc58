import { join } from "node:path";
import { type Report, type Settings, within } from "@burnwatch/contract";
import { reportFileNames, reportFormats, type Timeline } from "@burnwatch/report";
import { diskFullNote, isDiskFull, reportName, saveText, workloads } from "@burnwatch/runner";
import { tell } from "./output.ts";
import { reasonOf } from "./system-error.ts";

const patienceSeconds = 10;
const promptDiskSeconds = 0.1;

export const workloadNames = workloads.map(({ name }) => name);

/** Writes the report for people, CI systems and spreadsheets. Trouble with the disk never changes the verdict. */
export async function saveReportFiles(
  directory: string,
  report: Report,
  timeline: Timeline,
  settings: Settings,
): Promise<void> {
  const view = { report, timeline, workloads: workloadNames };
  const saving: Promise<void>[] = [];
  const told = new Set(report.notes);
  function complain(path: string, error: unknown): void {
    const message = isDiskFull(error) ? diskFullNote(directory) : `${path} was not saved: ${reasonOf(error)}.`;
    if (!told.has(message)) tell(message);
    told.add(message);
  }
  // The run saves report.json itself. The others go to the disk one by one, since Ctrl-C leaves little time.
  for (const name of reportFileNames.filter((name) => name !== reportName)) {
    const path = join(directory, name);
    const text = await reportFormats[name](view, settings["fail-on"]);
    saving.push(saveText(path, text).catch((error: unknown) => complain(path, error)));
    await within(promptDiskSeconds, Promise.all(saving));
  }
  if (!(await within(patienceSeconds, Promise.all(saving)))) tell(`The disk of ${directory} does not answer.`);
}

import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { type ComparedRun, comparedReportSchema, namesHost, type Report, UsageError } from "@burnwatch/contract";
import { recordingName, replayRecording, reportName, runDirectoryOf } from "@burnwatch/runner";
import { tell } from "./output.ts";
import { readSavedReport } from "./saved-report.ts";

/** Such as FOLDER/HOST/RUN. */
const deepestRun = 2;

const holdsRun = (directory: string): boolean =>
  [reportName, recordingName].some((name) => existsSync(join(directory, name)));

/** A folder of run directories stands for all of them, also for those that a host left empty. */
async function runDirectoriesIn(path: string, depth = deepestRun): Promise<string[]> {
  const directory = runDirectoryOf(path);
  if (holdsRun(directory) || depth === 0) return [directory];
  const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);
  const folders = entries.filter((entry) => !entry.isFile() && !entry.name.startsWith("."));
  const found = await Promise.all(folders.map(({ name }) => runDirectoriesIn(join(directory, name), depth - 1)));
  const inside = found.flat().sort();
  return inside.some(holdsRun) ? inside : [directory];
}

/** The saved report, or failing that the recording's, as after a crash. A reason where there is neither. */
async function readReport(directory: string): Promise<Report | string> {
  if (!holdsRun(directory)) return `${directory} ${existsSync(directory) ? "holds no run" : "does not exist"}.`;
  const path = join(directory, reportName);
  const saved = await readSavedReport(path, comparedReportSchema);
  if (saved) return saved;
  if (!existsSync(join(directory, recordingName))) return `${path} cannot be read as a report of format 1.`;
  return replayRecording(directory).catch((error: unknown) => {
    if (error instanceof UsageError) return error.message;
    throw error;
  });
}

/** The runs at these paths, and the hosts that gave no report. Such a host goes by its folder's name. */
export async function readRuns(paths: string[], expectedHosts: string[] = []) {
  if (!paths.some(existsSync)) throw new UsageError(`${paths[0]} does not exist.`);
  // A shell's `*` also names the logs that lie beside the runs.
  const strays = paths.filter((path) => statSync(runDirectoryOf(path), { throwIfNoEntry: false })?.isFile());
  if (strays.length === paths.length) throw new UsageError(`${paths[0]} is a file, not a run directory.`);
  if (strays.length > 0) tell(`Passing over files that are not runs: ${strays.join(", ")}`);
  const folders = paths.filter((path) => !strays.includes(path));
  const directories = (await Promise.all(folders.map((path) => runDirectoriesIn(path)))).flat();
  const runs: ComparedRun[] = [];
  const silent: { host: string; reason: string }[] = [];
  for (const [absolute, directory] of new Map(directories.map((each) => [resolve(each), each]))) {
    const report = await readReport(directory);
    if (typeof report === "string") silent.push({ host: basename(absolute), reason: `It gave no report: ${report}` });
    else runs.push({ directory, report, host: report.host?.hostname ?? basename(absolute) });
  }

  const [simulated, real] = [true, undefined].map((mark) =>
    runs.find(({ report }) => (report.simulated || undefined) === mark),
  );
  if (simulated && real)
    throw new UsageError(`${simulated.directory} is simulated and ${real.directory} is not. Compare them apart.`);
  const absent = expectedHosts.filter((name) => ![...runs, ...silent].some(({ host }) => namesHost(name, host)));
  return { runs, silent: [...silent, ...absent.map((host) => ({ host, reason: "It gave no report." }))] };
}

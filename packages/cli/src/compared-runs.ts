import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import {
  type ComparedRun,
  comparedReportSchema,
  isUnfinished,
  namesHost,
  type Report,
  UsageError,
} from "@burnwatch/contract";
import { recordingName, replayRecording, reportName, runDirectoryOf } from "@burnwatch/runner";
import { tell } from "./output.ts";
import { readSavedReport } from "./saved-report.ts";

/** Such as FOLDER/HOST/RUN. */
const deepestRun = 2;

const holdsRun = (directory: string): boolean =>
  [reportName, recordingName].some((name) => existsSync(join(directory, name)));

async function foldersIn(directory: string): Promise<string[]> {
  const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => !entry.isFile() && !entry.name.startsWith("."))
    .map(({ name }) => join(directory, name));
}

/** A folder of run directories stands for all of them, also for those that a host left empty. A run may hold its retry. */
async function runDirectoriesIn(path: string, depth = deepestRun): Promise<string[]> {
  const directory = runDirectoryOf(path);
  const isRun = holdsRun(directory);
  if (!isRun && depth <= 0) return [directory];
  // A link that leads back up would otherwise have no end.
  const folders = depth > -deepestRun ? await foldersIn(directory) : [];
  const inside = (await Promise.all(folders.map((folder) => runDirectoriesIn(folder, depth - 1)))).flat().sort();
  if (isRun) return [directory, ...inside.filter(holdsRun)];
  return inside.some(holdsRun) ? inside : [directory];
}

/** The next file is read while this one is parsed, so that the CPU does not wait for the disk. */
async function* savedReportsIn(directories: string[]): AsyncGenerator<[string, Report | undefined]> {
  const read = (directory: string | undefined) =>
    directory === undefined ? undefined : readSavedReport(join(directory, reportName), comparedReportSchema);
  let next = read(directories[0]);
  for (const [index, directory] of directories.entries()) {
    const current = next;
    next = read(directories[index + 1]);
    yield [directory, await current];
  }
}

/** The recording's report, for a run that saved none, as after a crash. A reason where there is no recording. */
async function replayedReport(directory: string): Promise<Report | string> {
  if (!holdsRun(directory)) return `${directory} ${existsSync(directory) ? "holds no run" : "does not exist"}.`;
  const path = join(directory, reportName);
  if (!existsSync(join(directory, recordingName))) return `${path} cannot be read as a report of format 1.`;
  return replayRecording(directory).catch((error: unknown) => {
    if (error instanceof UsageError) return error.message;
    throw error;
  });
}

/** A report that was saved while its run went on lacks what the recording gained afterwards. */
async function latestReport(directory: string, saved: Report | undefined): Promise<Report | string> {
  if (saved && !isUnfinished(saved)) return saved;
  const replayed = await replayedReport(directory);
  const losesMore = typeof replayed === "string" || (saved?.verdict === "fail" && replayed.verdict !== "fail");
  return (losesMore && saved) || replayed;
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
  const distinct = new Map(directories.map((each) => [resolve(each), each]));
  for await (const [directory, saved] of savedReportsIn([...distinct.values()])) {
    const report = await latestReport(directory, saved);
    const folder = basename(resolve(directory));
    if (typeof report === "string") silent.push({ host: folder, reason: `It gave no report: ${report}` });
    else runs.push({ directory, report, host: report.host?.hostname ?? folder });
  }

  const [simulated, real] = [true, undefined].map((mark) =>
    runs.find(({ report }) => (report.simulated || undefined) === mark),
  );
  if (simulated && real)
    throw new UsageError(`${simulated.directory} is simulated and ${real.directory} is not. Compare them apart.`);
  const absent = expectedHosts.filter((name) => ![...runs, ...silent].some(({ host }) => namesHost(name, host)));
  return { runs, silent: [...silent, ...absent.map((host) => ({ host, reason: "It gave no report." }))] };
}

import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { type ComparedRun, namesHost, UsageError } from "@burnwatch/contract";
import { reportName, runDirectoryOf } from "@burnwatch/runner";
import { FleetMedians, latestCards, latestHostRates, newestFirst } from "@burnwatch/verdict";
import { holdsRun, type JudgedRun, judgeRun } from "./judged-run.ts";
import { tell } from "./output.ts";
import { type Demands, readSavedJson } from "./saved-report.ts";

/** Such as FOLDER/HOST/RUN. */
const deepestRun = 2;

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
async function* savedReportsIn(directories: string[]): AsyncGenerator<[string, unknown]> {
  const read = (directory: string | undefined) =>
    directory === undefined ? undefined : readSavedJson(join(directory, reportName));
  let next = read(directories[0]);
  for (const [index, directory] of directories.entries()) {
    const current = next;
    next = read(directories[index + 1]);
    yield [directory, await current];
  }
}

/** Judges again, beside the whole fleet, the runs in which that may find a slow card or slow links. */
async function besideFleet(runs: (JudgedRun & ComparedRun)[], demands: Demands): Promise<ComparedRun[]> {
  const fleet = new FleetMedians(latestCards(runs), latestHostRates(newestFirst(runs)));
  const doubtful = runs.filter(({ report, thresholds }) => fleet.mayFindSlow(report, thresholds));
  const byDirectory = new Map(doubtful.map((run) => [run.directory, run]));
  for await (const [directory, json] of savedReportsIn([...byDirectory.keys()])) {
    const again = await judgeRun(directory, json, demands, fleet);
    if (typeof again === "string") throw new UsageError(`${directory} changed while it was compared: ${again}`);
    Object.assign(byDirectory.get(directory) ?? {}, again);
  }
  return runs;
}

/** The judged runs at these paths, and the hosts that gave no report. Such a host goes by its folder's name. */
export async function readRuns(paths: string[], demands: Demands, expectedHosts: string[] = []) {
  if (!paths.some(existsSync)) throw new UsageError(`${paths[0]} does not exist.`);
  // A shell's `*` also names the logs that lie beside the runs.
  const strays = paths.filter((path) => statSync(runDirectoryOf(path), { throwIfNoEntry: false })?.isFile());
  if (strays.length === paths.length) throw new UsageError(`${paths[0]} is a file, not a run directory.`);
  if (strays.length > 0) tell(`Skipping files that are not runs: ${strays.join(", ")}`);
  const folders = paths.filter((path) => !strays.includes(path));
  const directories = (await Promise.all(folders.map((path) => runDirectoriesIn(path)))).flat();
  const runs: (JudgedRun & ComparedRun)[] = [];
  const silent: { host: string; reason: string }[] = [];
  const distinct = new Map(directories.map((each) => [resolve(each), each]));
  for await (const [directory, json] of savedReportsIn([...distinct.values()])) {
    const run = await judgeRun(directory, json, demands);
    const folder = basename(resolve(directory));
    if (typeof run === "string") silent.push({ host: folder, reason: `It gave no report: ${run}` });
    else runs.push({ ...run, host: run.report.host?.hostname ?? folder });
  }

  const [simulated, real] = [true, undefined].map((mark) =>
    runs.find(({ report }) => (report.simulated || undefined) === mark),
  );
  if (simulated && real)
    throw new UsageError(`${simulated.directory} is simulated and ${real.directory} is not. Compare them apart.`);
  const absent = expectedHosts.filter((name) => ![...runs, ...silent].some(({ host }) => namesHost(name, host)));
  return {
    runs: await besideFleet(runs, demands),
    silent: [...silent, ...absent.map((host) => ({ host, reason: "It gave no report." }))],
  };
}

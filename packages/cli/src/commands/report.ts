import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Report, reportSchema } from "@burnwatch/contract";
import { replayRecording, reportName, runDirectoryOf, saveJson } from "@burnwatch/runner";
import { exitStatus } from "../exit-status.ts";
import { interrupted } from "../interruption.ts";
import { tell } from "../output.ts";
import { RunDisplay } from "../run-display.ts";
import type { Configuration } from "../settings/resolve.ts";
import { reasonOf } from "../small-file.ts";

/** Judges a recording again, also one that was cut off. */
export async function report(path: string, { settings }: Configuration, interruption: AbortSignal): Promise<number> {
  const directory = runDirectoryOf(path);
  const replayed = await Promise.race([replayRecording(directory), interrupted(interruption)]);
  if (!replayed) return exitStatus.untested;
  await saveUnlessFinal(join(directory, reportName), replayed);
  return new RunDisplay(settings).finish(replayed, directory);
}

/** The report that a run saved itself is kept, since it can know more than a recording that the disk cut short. */
async function saveUnlessFinal(path: string, replayed: Report): Promise<void> {
  const saved = await readFile(path, "utf8")
    .then((text) => reportSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  if (saved?.untested.every(({ reason }) => reason !== "unfinished")) {
    if (saved.verdict !== replayed.verdict) tell(`${path} says ${saved.verdict}, and is left as it is.`);
    return;
  }
  await saveJson(path, replayed).catch((error: unknown) => tell(`${path} was not saved: ${reasonOf(error)}.`));
}

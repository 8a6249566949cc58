import { existsSync } from "node:fs";
import { join } from "node:path";
import { isUnfinished, type Report } from "@burnwatch/contract";
import { formatLastReadings, Timeline } from "@burnwatch/report";
import { replayRecording, reportName, runDirectoryOf, saveJson } from "@burnwatch/runner";
import { factsOf, judge } from "@burnwatch/verdict";
import { exitStatus } from "../exit.ts";
import { readExpectations } from "../expecting.ts";
import { interrupted } from "../interruption.ts";
import { tell } from "../output.ts";
import { saveReportFiles } from "../report-files.ts";
import { RunDisplay } from "../run-display.ts";
import { isPartial, readSavedJson, reportIn, withDemands } from "../saved-report.ts";
import type { Configuration } from "../settings/resolve.ts";
import { reasonOf } from "../system-error.ts";

/** Judges a recording again, also one that was cut off. */
export async function report(path: string, configuration: Configuration, interruption: AbortSignal): Promise<number> {
  const directory = runDirectoryOf(path);
  const timeline = new Timeline();
  const settings = { ...configuration.settings };
  const expectations = await readExpectations(configuration);
  let lacksEvents = false;
  const replay = replayRecording(directory, (event) => {
    timeline.add(event);
    lacksEvents ||= event.type === "checkpoint";
    if (event.type === "header" && !configuration.isGiven("fail-on")) settings["fail-on"] = event.plan.failOn ?? "fail";
  });
  const replayed = await Promise.race([replay, interrupted(interruption)]);
  if (!replayed) return exitStatus.untested;
  const reportPath = join(directory, reportName);
  const kept = await saveUnlessFinal(reportPath, replayed);
  // A whole recording is judged anew. One that was cut short cannot overrule a failure.
  const losesFailure = isPartial(replayed) && kept.verdict === "fail" && replayed.verdict !== "fail";
  const shown = judge(withDemands(factsOf(losesFailure ? kept : replayed), { expectations }));
  // The run's own charts go on where a full recording has only checkpoints.
  const hasBetterCharts = lacksEvents && kept !== replayed && existsSync(join(directory, "report.html"));
  if (!hasBetterCharts) await saveReportFiles(directory, shown, timeline, settings);
  if (kept.verdict !== shown.verdict) tell(`${reportPath} says ${kept.verdict}, and is left as it is.`);
  const lastReadings = formatLastReadings(shown, timeline);
  if (lastReadings && !settings.json) process.stdout.write(`${lastReadings}\n\n`);
  return new RunDisplay(settings).finish(shown, directory);
}

/** The report that a run saved itself is kept, since it can know more than a recording that the disk cut short. */
async function saveUnlessFinal(path: string, replayed: Report): Promise<Report> {
  const saved = reportIn(await readSavedJson(path));
  if (saved && !isUnfinished(saved)) return saved;
  await saveJson(path, replayed).catch((error: unknown) => tell(`${path} was not saved: ${reasonOf(error)}.`));
  return replayed;
}

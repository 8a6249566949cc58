import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type CardReport, type Report, reportSchema } from "@burnwatch/contract";
import { expect } from "vitest";
import { replayRecording } from "../../src/index.ts";
import { type begin, isRunning } from "./whole-run.ts";

const outcome = ({ verdict, findings, untested }: CardReport) =>
  [verdict, ...findings.map(({ kind }) => kind), ...untested.map(({ reason }) => reason)].join(" ");
export const outcomes = (report: Report) => report.cards.map(outcome);

/** Waits for the run's end, and checks it for what every run must leave behind. */
export async function finished(run: Awaited<ReturnType<typeof begin>>): Promise<Report> {
  const report = await run.report;
  const saved = JSON.parse(readFileSync(join(run.directory, "report.json"), "utf8"));
  expect(reportSchema.parse(saved)).toEqual(report);
  expect(await replayRecording(run.directory)).toEqual(report);
  await expect.poll(() => run.all("worker-started").filter(({ pid }) => isRunning(pid))).toEqual([]);
  return report;
}

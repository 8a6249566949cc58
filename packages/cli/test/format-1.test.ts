// The files in fixtures/format-1 are as release 0.1.0 wrote them, for two simulated cards. Every later release must
// open them, so they are never written again.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { readHistory } from "../../runner/src/history.ts";
import { readBaselineFile } from "../src/baseline-file.ts";
import { burnwatch, scratch } from "./command.ts";
import { reportIn } from "./hosts.ts";

const fixture = (path: string) => join(import.meta.dirname, "fixtures/format-1", path);
const saved: Report = JSON.parse(readFileSync(fixture("run/report.json"), "utf8"));
const measurement = { model: "Simulated Tesla P100", workload: "gemm-fp32", defaultPowerLimitWatts: 250 };

function runWithOnly(name: string): string {
  const folder = scratch();
  cpSync(fixture(`run/${name}`), join(folder, name));
  return folder;
}

/** Wording may change from release to release. */
const gistOf = ({ verdict, cards }: Report) => ({
  verdict,
  cards: cards.map(({ uuid, verdict, findings, results }) => ({
    uuid,
    verdict,
    findings: findings.map(({ kind, severity, cause }) => ({ kind, severity, cause })),
    results: results.map(({ sustained, checks, errors, references }) => ({ sustained, checks, errors, references })),
  })),
});

test("the recording gives the verdicts, findings and figures of its report", async () => {
  const { status, stdout } = await burnwatch(["report", runWithOnly("recording.jsonl"), "--json"]);
  expect([status, gistOf(reportIn(stdout))]).toEqual([1, gistOf(saved)]);
});

test("the report is compared", async () => {
  const { status, stdout } = await burnwatch(["compare", runWithOnly("report.json"), "--csv"]);
  expect(status).toBe(1);
  expect(stdout.split("\n").slice(1, 3)).toEqual([
    expect.stringMatching(/(?=.*SIMULATED-1).*\breturn\b/),
    expect.stringMatching(/(?=.*SIMULATED-0).*\bkeep\b/),
  ]);
});

test("the baseline and the history give their measurements", async () => {
  const sustained = expect.closeTo(9.15e12, -12);
  expect(await readBaselineFile(fixture("baseline.json"))).toMatchObject([{ ...measurement, sustained }]);
  expect(readHistory(fixture("history"), saved.cards)).toMatchObject({
    history: { "SIMULATED-0": [{ ...measurement, sustained }] },
    notes: [],
  });
});

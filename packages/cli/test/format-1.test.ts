// The files in fixtures/format-1 are as release 0.1.0 wrote them, so they are never written again. `h100` is of a real
// card, and the rest are simulated: `summary` lasts 15 minutes, and `checkpoints` an hour, with its size limit lowered.
import { readFileSync } from "node:fs";
import type { Report } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { readHistory } from "../../runner/src/history.ts";
import { readBaselineFile } from "../src/baseline-file.ts";
import { burnwatch, scratch } from "./command.ts";
import { fixture, runWithOnly } from "./format-1.ts";
import { reportIn } from "./hosts.ts";

const savedIn = (run: string): Report => JSON.parse(readFileSync(fixture(`${run}/report.json`), "utf8"));
const measurement = { model: "Simulated Tesla P100", workload: "gemm-fp32", defaultPowerLimitWatts: 250 };

/** Wording and the catalogue may change from release to release. */
const gistOf = ({ verdict, cards }: Report) => ({
  verdict,
  cards: cards.map(({ uuid, verdict, findings, results }) => ({
    uuid,
    verdict,
    findings: findings.map(({ kind, severity, cause }) => ({ kind, severity, cause })),
    results: results.map(({ sustained, checks, errors, references }) => [sustained, checks, errors, references?.peers]),
  })),
});

test.each([
  ["run", 1],
  ["h100", 0],
  ["summary", 0],
  ["checkpoints", 1],
])("the recording in %s gives the verdicts, findings and figures of its report", async (run, expected) => {
  const { status, stdout } = await burnwatch(["report", runWithOnly(run, "recording.jsonl"), "--json"]);
  expect([status, gistOf(reportIn(stdout))]).toEqual([expected, gistOf(savedIn(run))]);
});

test("multi-GPU jobs under their older names give the links of their report", async () => {
  const { stdout } = await burnwatch(["report", runWithOnly("links", "recording.jsonl"), "--json"]);
  const linksIn = ({ links = [] }: Report) =>
    links.map(({ cards, sustained, checks, slow }) => [cards, sustained, checks, slow]);
  expect(linksIn(savedIn("links"))).toHaveLength(12);
  expect([reportIn(stdout).untested, linksIn(reportIn(stdout))]).toEqual([[], linksIn(savedIn("links"))]);
});

test("a sound card passes by its report alone, however far its first moments were above its rate", async () => {
  const report = savedIn("summary");
  for (const result of report.cards.flatMap(({ results }) => results)) result.burst = (result.sustained ?? 0) / 0.55;
  const runs = [runWithOnly("h100", "report.json"), scratch({ "report.json": JSON.stringify(report) })];
  const compared = await Promise.all(runs.map((run) => burnwatch(["compare", run, "--json"])));
  expect(compared.map(({ stdout }) => JSON.parse(stdout).verdict)).toEqual(["pass", "pass"]);
});

test("the report is compared", async () => {
  const { status, stdout } = await burnwatch(["compare", runWithOnly("run", "report.json"), "--csv"]);
  expect(status).toBe(1);
  expect(stdout.split("\n").slice(1, 3)).toEqual([
    expect.stringMatching(/(?=.*SIMULATED-1).*\breturn\b/),
    expect.stringMatching(/(?=.*SIMULATED-0).*\bkeep\b/),
  ]);
});

test("the baseline and the history give their measurements", async () => {
  const sustained = expect.closeTo(9.15e12, -12);
  expect(await readBaselineFile(fixture("baseline.json"))).toMatchObject([{ ...measurement, sustained }]);
  expect(readHistory(fixture("history"), savedIn("run").cards)).toMatchObject({
    history: { "SIMULATED-0": [{ ...measurement, sustained }] },
    notes: [],
  });
});

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeBaseline } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { fakeUuid, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { valuesOf } from "../../../test-support/metrics.ts";
import { readBaselineFile } from "../src/baseline-file.ts";
import { anyPort, burnwatch, scratch, start } from "./command.ts";
import { gpuHost, reportIn } from "./hosts.ts";

const instant = (scenario: string, ...flags: string[]) => [
  "demo",
  scenario,
  "--instant",
  "--seed",
  "1",
  ...anyPort,
  ...flags,
];

describe("demo", () => {
  test("names the slow card, says that it is simulated, and keeps out of the history and the real runs", async () => {
    const demo = start(instant("slow-card"));
    const { status, stdout } = await demo.finished;
    expect(status).toBe(0);
    expect(stdout).toMatch(/slow: GPU 3 is 6\.\d% slower than its 3 peers.*simulated.*Verdict: WARN/s);
    expect(readdirSync(join(demo.state, "burnwatch"))).toEqual(["demos"]);
  });

  test("the default fleet runs until it is stopped, with its findings as live metrics", async () => {
    const demo = start(["demo", "--json", ...anyPort]);
    const limited = { gpu: "2", kind: "restricted" };
    const body = await demo.scrapeUntil((body) => expect(valuesOf(body, "gpu_finding", limited)).toEqual([1]));
    expect(valuesOf(body, "gpu_finding", { gpu: "0", kind: "slow" })).toEqual([0, 0, 0, 0, 0]);
    expect(body).toMatch(/gpu_temperature_celsius\{.*uuid="SIMULATED-0".*model="Simulated /);
    demo.pressCtrlC();
    expect(reportIn((await demo.finished).stdout)).toMatchObject({ simulated: true, cards: { length: 8 } });
  });

  test.each([
    [["demo", "slowcard"], /SCENARIO: "slowcard".*Did you mean slow-card\?/],
    [["demo", "--instant", "--duration", "forever"], /--instant needs a run that ends/],
    [["demo", "--threshold", "slow-warn=3%"], /unknown threshold\. Did you mean slow-warn-ratio\?/],
    [["demo", "--threshold", "slow-warn-ratio=5"], /such as 0\.05 or 5%/],
    [["demo", "--threshold", "hung-seconds=0"], /a number above 0/],
    [["report", "nowhere"], /nowhere is not a run's directory: it does not exist/],
  ])("%j is refused", async (args, message) => {
    expect(await burnwatch(args)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });
});

test("thresholds come from a flag or from the config file", async () => {
  const cwd = scratch({ "strict.yaml": "threshold:\n  slow-fail-ratio: 4 %\n  hung-seconds: 60\n" });
  expect((await burnwatch(instant("slow-card", "--config", "strict.yaml"), { cwd })).status).toBe(1);
  const lenient = await burnwatch(instant("slow-card", "--threshold", "slow-warn-ratio=0.07", "--json"));
  expect(reportIn(lenient.stdout).verdict).toBe("pass");
});

test.runIf(hasFakeNvml())("a card that passes is remembered, and compared with that unless --no-history", async () => {
  const env = { ...gpuHost().env, XDG_STATE_HOME: scratch() };
  // A fake card's pace is the busy host's, so nothing may be counted against it.
  const lenient = "speed-seconds=0.01,unsteady-ratio=1,slow-warn-ratio=1,slow-fail-ratio=1";
  const args = [
    "bench",
    "gemm-fp32",
    "--size",
    "320",
    "--duration",
    "1s",
    "--threshold",
    lenient,
    "--json",
    ...anyPort,
  ];
  const references = async (...flags: string[]) =>
    reportIn((await burnwatch([...args, ...flags], { env })).stdout).cards[0]?.coverage.references;
  expect(await references()).toEqual([]);
  expect(readdirSync(join(env.XDG_STATE_HOME, "burnwatch/history"))).toEqual([`${fakeUuid(0)}.json`]);
  expect(await references()).toEqual(["history"]);
  expect(await references("--no-history")).toEqual([]);
});

describe("--baseline", () => {
  test("catches a host on which every card is slow, whatever the letter case of its names", async () => {
    const good = reportIn((await burnwatch(instant("healthy", "--json"))).stdout);
    const { format, measurements } = makeBaseline([good]);
    const faster = measurements.map((each) => ({ ...each, sustained: each.sustained * 1.2 }));
    const typed = JSON.stringify({ format, measurements: faster }).replace(/"[a-z][^"]*"|Simulated/gi, (word) =>
      word.toUpperCase(),
    );
    const cwd = scratch({ "good.json": `\uFEFF${typed}\r\n` });
    const { status, stdout } = await burnwatch(instant("healthy", "--baseline", "good.json", "--json"), { cwd });
    expect(status).toBe(1);
    expect(reportIn(stdout).cards.map(({ findings }) => findings[0]?.loss?.reference)).toEqual(
      Array(8).fill("baseline"),
    );
  });

  test("that says 70 for 70e12 is refused", async () => {
    const { format, measurements } = makeBaseline([reportIn((await burnwatch(instant("healthy", "--json"))).stdout)]);
    const text = JSON.stringify({ format, measurements: measurements.map((each) => ({ ...each, sustained: 70 })) });
    const cwd = scratch({ "typed.json": text });
    const { status, stderr } = await burnwatch(instant("healthy", "--baseline", "typed.json"), { cwd });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/a sustained of 70 is implausible.*70e12/)]);
  });

  test("that never ends is refused at its limit", async () => {
    await expect(readBaselineFile("/dev/zero")).rejects.toThrow("is larger than 4096 KB");
  });

  test.each([
    ["{ cut", /is not JSON/],
    ['{ "format": 1, "cards": [] }', /is not a baseline file\. At measurements/],
    ['{ "format": 1, "measurements": [] }', /holds no measurements/],
  ])("%s is refused before any card is loaded", async (text, message) => {
    const { status, stderr } = await burnwatch(["run", "--baseline", "bad.json"], {
      cwd: scratch({ "bad.json": text }),
    });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});

describe("report", () => {
  test("gives what the run gave, with its exit status", async () => {
    const out = scratch();
    const live = await burnwatch(instant("wrong-results", "--out", out));
    expect(await burnwatch(["report", out])).toMatchObject({ status: 1, stdout: live.stdout });
  });

  test("rebuilds the report of a run that was cut off, and never as a pass", async () => {
    const out = scratch();
    await burnwatch(instant("healthy", "--out", out));
    const [recording, saved] = [join(out, "recording.jsonl"), join(out, "report.json")];
    writeFileSync(recording, readFileSync(recording).subarray(0, -5000));
    const kept = await burnwatch(["report", out]);
    expect([kept.status, kept.stderr]).toEqual([3, expect.stringContaining("says pass, and is left as it is")]);

    rmSync(saved);
    const { status, stdout } = await burnwatch(["report", out, "--json"]);
    expect([status, existsSync(saved)]).toEqual([3, true]);
    expect(reportIn(stdout).cards[0]).toMatchObject({
      verdict: "untested",
      results: expect.arrayContaining([expect.objectContaining({ workload: "gemm-fp32", speed: "steady" })]),
    });
  });
});

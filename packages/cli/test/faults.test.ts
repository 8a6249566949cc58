// What befalls the command from outside. Faults of a card's worker are in the runner's tests.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { XMLValidator } from "fast-xml-parser";
import { expect, test } from "vitest";
import { hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { hasPromtool, promtoolComplaints, valuesOf } from "../../../test-support/metrics.ts";
import { anyPort, burnwatch, eventually, processesOf, scratch, start } from "./command.ts";
import { gpuHost, reportIn, smallGemm } from "./hosts.ts";

const cpuGemm = ["run", "--device", "cpu", "--workload", "gemm-fp32", ...anyPort];
const endless = [...cpuGemm, "--workload", "gemm-fp32=1s", "--duration", "forever"];
const textIn = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");
const recorded = (out: string, type: string) =>
  eventually(() => expect(textIn(out, "recording.jsonl")).toContain(`{"type":"${type}"`));

test("a killed command leaves no process, and a recording that `report` says was cut off", async () => {
  const out = scratch();
  const command = start([...endless, "--out", out]);
  await recorded(out, "work-ended");
  command.child.kill("SIGKILL");
  await eventually(() => expect(processesOf(command.state)).toEqual([]));
  const { status, stdout } = await burnwatch(["report", out]);
  expect([status, stdout]).toEqual([3, expect.stringMatching(/Last readings.*gemm-fp32.*was cut off/s)]);
});

test("`report` leaves the charts of a run whose recording became full", async () => {
  const run = join(import.meta.dirname, "fixtures/format-1/run");
  const [header] = textIn(run, "recording.jsonl").split("\n");
  const report = textIn(run, "report.json");
  const checkpoint = JSON.stringify({ type: "checkpoint", seq: 1, t: 9, report: JSON.parse(report) });
  const recording = [header, checkpoint, '{"type":"end","seq":2,"t":9,"reason":"completed"}'].join("\n");
  const out = scratch({ "recording.jsonl": recording, "report.json": report, "report.html": "charts" });
  expect([(await burnwatch(["report", out])).status, textIn(out, "report.html")]).toEqual([1, "charts"]);
});

test("a run passes with stdout and stderr closed, and with a wall clock that jumps at each reading", async () => {
  const jumps = "let days = 0; const { now } = Date; Date.now = () => now() + 864e5 * (days++ % 2 ? days : -days);";
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(jumps)}` };
  const out = scratch();
  const { child, finished } = start([...cpuGemm, "--duration", "1s", "--out", out], { env });
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await finished).status).toBe(0);
  expect(reportIn(textIn(out, "report.json")).seconds).toBeLessThan(3600);
});

test("a disk that fills up and a sampler that is killed do not cost the verdict", async () => {
  const out = scratch();
  const command = start([...endless, "--json", "--out", out]);
  await recorded(out, "work-ended");
  execFileSync("prlimit", [`--pid=${command.child.pid}`, "--fsize=100"]);
  const samplers = processesOf(command.state).filter((pid) => textIn(`/proc/${pid}`, "cmdline").includes("sampler.js"));
  process.kill(Math.min(...samplers.map(Number)), "SIGKILL");
  await eventually(() => expect(command.output.stderr).toContain("recording.jsonl is incomplete"));
  command.pressCtrlC();
  const { status, stdout } = await command.finished;
  expect([status, reportIn(stdout).notes.join()]).toEqual([0, expect.stringContaining("report.json was not saved")]);
});

test("a run gets by without a state folder that it can write to, but not without the one of --out", async () => {
  const blocked = join(scratch({ file: "" }), "file/below");
  const brief = [...cpuGemm, "--duration", "1s"];
  const [usual, given] = await Promise.all([
    burnwatch(brief, { env: { XDG_STATE_HOME: blocked } }),
    burnwatch([...brief, "--out", blocked]),
  ]);
  expect(usual).toMatchObject({ status: 0, stdout: expect.stringContaining("recording.jsonl is incomplete") });
  expect(given).toMatchObject({ status: 2, stderr: expect.stringContaining("Cannot write to") });
});

test.runIf(hasFakeNvml() && hasPromtool())("the names of a card and a host stay text in every output", async () => {
  const name = '=1+1,"x"; <b>\\ & ]]>';
  const host = gpuHost({}, { cards: [{ name }] });
  const env = { ...host.env, BURNWATCH_HOSTNAME: `${name}\n\u001b[2J` };
  const out = scratch();
  const command = start([...smallGemm, "--duration", "1s", "--linger", "forever", "--out", out, ...anyPort], { env });
  const body = await command.scrapeUntil((body) =>
    expect(valuesOf(body, "run_verdict", { verdict: "pass" })).toEqual([1]),
  );
  const live = await (await fetch(`${await command.url()}/live`)).text();
  command.pressCtrlC();
  const { stdout, stderr } = await command.finished;
  const compared = await burnwatch(["compare", out, "--csv"]);

  expect(promtoolComplaints(body)).toBe("");
  expect(reportIn(textIn(out, "report.json")).cards[0]?.model).toBe(name);
  expect(stdout).toContain(name);
  expect(stdout + stderr + compared.stdout + compared.stderr).not.toContain("\u001b");
  for (const page of [live, textIn(out, "report.html"), textIn(out, "junit.xml")]) {
    expect(page).toContain("=1+1");
    expect(page).not.toContain("; <b>");
  }
  expect(XMLValidator.validate(textIn(out, "junit.xml"))).toBe(true);
  for (const table of [textIn(out, "results.csv"), compared.stdout]) {
    const cells = parse(table).flat();
    expect(cells).toContain(`'${name}`);
    expect(cells.filter((cell) => cell.startsWith("="))).toEqual([]);
  }
});

// What befalls the command from outside. Faults of a card's worker are in the runner's tests.
import { execFileSync, type StdioOptions, spawnSync } from "node:child_process";
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "csv-parse/sync";
import { XMLValidator } from "fast-xml-parser";
import { expect, onTestFinished, test } from "vitest";
import { hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { hasPromtool, promtoolComplaints, valuesOf } from "../../../test-support/metrics.ts";
import { anyPort, burnwatch, eventually, processesOf, root, scratch, start } from "./command.ts";
import { gpuHost, reportIn, smallGemm } from "./hosts.ts";

const cpuGemm = ["run", "--device", "cpu", "--workload", "gemm-fp32", ...anyPort];
const endless = [...cpuGemm, "--workload", "gemm-fp32=1s", "--duration", "forever"];
const textIn = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");
const recorded = (out: string, type: string) =>
  eventually(() => expect(textIn(out, "recording.jsonl")).toContain(`{"type":"${type}"`));
const preloading = (code: string) => ({ NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` });
const workerOf = (state: string) =>
  processesOf(state).find((pid) => textIn(`/proc/${pid}`, "cmdline").includes("worker.js"));

/** The hundredths of a second for which a process computes in this time. */
async function ticksIn(pid: string | undefined, milliseconds: number): Promise<number> {
  const ticks = () => Number(textIn(`/proc/${pid}`, "stat").split(" ")[13]);
  const before = ticks();
  await sleep(milliseconds);
  return ticks() - before;
}

test("a killed command leaves no process, and a recording that `report` says was cut off", async () => {
  const out = scratch();
  const command = start([...endless, "--out", out]);
  await recorded(out, "work-ended");
  command.child.kill("SIGKILL");
  await eventually(() => expect(processesOf(command.state)).toEqual([]));
  const { status, stdout } = await burnwatch(["report", out]);
  expect([status, stdout]).toEqual([3, expect.stringMatching(/Last readings.*gemm-fp32.*was cut off/s)]);
});

test("while the command is stopped its card is not loaded, and afterwards the run goes on", async () => {
  const out = scratch();
  const command = start([
    ...cpuGemm,
    "--workload",
    "gemm-fp32=1h",
    "--duration",
    "1h",
    "--threshold",
    "pause-seconds=1,hung-seconds=2",
    "--out",
    out,
  ]);
  await recorded(out, "sample");
  const worker = workerOf(command.state);
  command.child.kill("SIGSTOP");
  onTestFinished(() => void command.child.kill("SIGCONT"));
  // Longer than a kernel may take, which this wait must not count as.
  await eventually(async () => expect(await ticksIn(worker, 2500)).toBeLessThan(10));
  expect(textIn(out, "recording.jsonl")).not.toContain("work-ended");
  command.child.kill("SIGCONT");
  await recorded(out, "pause");
  await eventually(async () => expect(await ticksIn(worker, 500)).toBeGreaterThan(10));
  command.pressCtrlC();
  await command.finished;
  expect(reportIn(textIn(out, "report.json")).cards).toMatchObject([
    { findings: [], untested: [{ reason: "interrupted" }] },
  ]);
});

test("a worker that is stuck in a driver leaves when the command is killed", async () => {
  const stuck = `const { send } = process;
    if (process.argv[1]?.endsWith("worker.js")) process.send = (message, ...rest) => {
      send.call(process, message, ...rest);
      while (message.type === "sample");
    };`;
  const out = scratch();
  const command = start([...endless, "--out", out], { env: preloading(stuck) });
  await recorded(out, "sample");
  command.child.kill("SIGKILL");
  await eventually(() => expect(processesOf(command.state)).toEqual([]));
});

test.each([
  ["ENOSPC", 0, "The disk is full"],
  ["EROFS", 2, "Cannot write to"],
])("a disk that gives %s from the start gives status %i", async (code, expected, words) => {
  const refusing = `import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
    const { mkdirSync } = fs;
    fs.mkdirSync = (path, ...rest) => {
      if (path.endsWith("refused")) throw Object.assign(new Error("${code}"), { code: "${code}" });
      return mkdirSync(path, ...rest);
    };
    syncBuiltinESMExports();`;
  const out = join(scratch(), "refused");
  const { status, stdout, stderr } = await burnwatch([...cpuGemm, "--duration", "1s", "--out", out], {
    env: preloading(refusing),
  });
  expect([status, stdout + stderr]).toEqual([expected, expect.stringContaining(words)]);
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
  const env = preloading(`let days = 0;
    const { now } = Date;
    Date.now = () => now() + 864e5 * (days++ % 2 ? days : -days);
    globalThis.Date = new Proxy(Date, { construct: (Real, given) => new Real(...(given.length ? given : [Real.now()])) });`);
  const out = scratch();
  const { child, finished } = start([...cpuGemm, "--duration", "1s", "--out", out], { env });
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await finished).status).toBe(0);
  expect(reportIn(textIn(out, "report.json")).seconds).toBeLessThan(3600);
});

test("output that a full disk refuses is said to be incomplete, and the verdict stands", () => {
  const run = join(import.meta.dirname, "fixtures/format-1/run");
  const stdio = ["ignore", openSync("/dev/full", "w"), "pipe"] satisfies StdioOptions;
  const { status, stderr } = spawnSync(process.execPath, [join(root, "dist/burnwatch.js"), "compare", run, "--csv"], {
    stdio,
  });
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining("the output is incomplete: ENOSPC")]);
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
  expect(usual.stderr).not.toContain("files are in");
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
  const [update = ""] = (await (await fetch(`${await command.url()}/live`)).text()).split("\n");
  const live = JSON.parse(update).markup;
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

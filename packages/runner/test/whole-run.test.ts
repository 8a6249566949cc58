import { readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type CardReport, type Report, reportSchema } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { fakeUuid, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { hasSoftwareVulkan, softwareVulkanEnvironment } from "../../../test-support/tools.ts";
import { replayRecording } from "../src/index.ts";
import { begin, builtWorker, isRunning, scratch, setEnvironment, useFakeCards } from "./support/whole-run.ts";

const outcome = ({ verdict, findings, untested }: CardReport) =>
  [verdict, ...findings.map(({ kind }) => kind), ...untested.map(({ reason }) => reason)].join(" ");
const outcomes = (report: Report) => report.cards.map(outcome);

/** Waits for the run's end, and holds it to what every run must leave behind. */
async function finished(run: Awaited<ReturnType<typeof begin>>): Promise<Report> {
  const report = await run.report;
  const saved = JSON.parse(readFileSync(join(run.directory, "report.json"), "utf8"));
  expect(reportSchema.parse(saved)).toEqual(report);
  expect(await replayRecording(run.directory)).toEqual(report);
  await expect.poll(() => run.all("worker-started").filter(({ pid }) => isRunning(pid))).toEqual([]);
  return report;
}

/** The built worker, with some code run before it. */
function workerAfter(code: string): string {
  const entry = join(scratch(), "worker.mjs");
  writeFileSync(entry, `${code}\nawait import(${JSON.stringify(pathToFileURL(builtWorker))});`);
  return entry;
}

test("the cpu backend passes, and the report says that no GPU was tested", async () => {
  const report = await finished(
    await begin({ work: ["gemm-fp32", "memory-global:copy"], discovery: { backend: "cpu" } }),
  );
  expect(outcomes(report)).toEqual(["pass"]);
  expect(report.notes.join()).toContain("does not test any GPU");
  expect(report.host?.hostname).toBe(hostname());
  expect(report.cards[0]?.results.map(({ checks, sustained = 0 }) => checks > 0 && sustained > 0)).toEqual([
    true,
    true,
  ]);
});

describe.runIf(hasSoftwareVulkan())("software Vulkan", () => {
  const discovery = { backend: "webgpu", allowSoftware: true } as const;

  test("a backend that was put off takes the step that the first cannot do", async () => {
    setEnvironment(softwareVulkanEnvironment());
    const run = await begin({
      discovery,
      step: { implementation: "wgsl" },
      alter: (card, { cpu }) => ({ ...card, adapters: cpu.adapters, findMoreAdapters: async () => card.adapters }),
    });
    const report = await finished(run);
    expect(outcomes(report)).toEqual(["pass"]);
    expect(report.cards[0]?.results).toMatchObject([{ workload: "gemm-fp32", implementation: "wgsl" }]);
  });

  test("a worker that dies under the f16 toggle is replaced by one without it", async () => {
    setEnvironment(softwareVulkanEnvironment());
    const workerEntry = workerAfter(`
      const send = process.send;
      process.send = (message, ...rest) =>
        message.type === "prepared" && !process.env.BURNWATCH_SAFE_WEBGPU
          ? process.kill(process.pid, "SIGKILL")
          : send.call(process, message, ...rest);`);
    const run = await begin({ work: ["memory-global:copy"], discovery, workerEntry });
    const report = await finished(run);
    expect(outcomes(report)).toEqual(["pass"]);
    expect(report.cards[0]?.results[0]?.implementation).toBe("wgsl");
    expect(run.all("worker-started")).toHaveLength(2);
    expect(report.cards[0]?.coverage.notes.join()).toMatch(/SIGKILL.*without WebGPU's f16/);
  });
});

describe.runIf(hasFakeNvml())("fake NVIDIA cards", () => {
  test("all are loaded at once, and wrong results fail one card alone", async () => {
    useFakeCards([{}, {}, {}], { faults: { 1: { fault: "wrong-results" } } });
    const run = await begin({ work: ["gemm-fp32", "memory-global:copy"], seconds: 2 });
    const report = await finished(run);
    expect(outcomes(report)).toEqual(["pass", "fail wrong-results", "pass"]);
    expect(report.cards.map(({ uuid }) => uuid)).toEqual([0, 1, 2].map(fakeUuid));
    const lastToStart = Math.max(...run.all("worker-started").map(({ seq }) => seq));
    expect(lastToStart).toBeLessThan(run.all("work-ended")[0]?.seq ?? 0);
    expect(run.all("judgement").find(({ report }) => report.verdict === "fail")?.final).toBe(false);
  });

  test.each([
    ["lost", "fail lost"],
    ["hang", "fail hung"],
    ["crash", "untested crashed"],
    ["illegal-address", "untested crashed"],
    ["out-of-memory", "untested set-up"],
  ] as const)("%s on one card gives %s, and the other carries on", async (fault, expected) => {
    useFakeCards([{}, {}], { faults: { 0: { fault, afterSeconds: fault === "out-of-memory" ? 0 : 1 } } });
    const report = await finished(await begin({ seconds: 2, thresholds: { hungSeconds: 2 } }));
    expect(outcomes(report)).toEqual([expected, "pass"]);
  });

  test("a stop in mid-step is heard, also by a worker that never waits for its card", async () => {
    useFakeCards([{}]);
    const run = await begin({ seconds: 600 });
    await run.loadFor(0.5);
    run.stop();
    expect(outcomes(await finished(run))).toEqual(["untested interrupted"]);
  });

  test("a worker that stands still blames no card", async () => {
    useFakeCards([{}]);
    const run = await begin({ forever: true, seconds: 60, thresholds: { stalledSeconds: 2, hungSeconds: 2 } });
    await run.until("sample");
    process.kill((await run.until("worker-started")).pid, "SIGSTOP");
    expect(outcomes(await finished(run))).toEqual(["untested stalled"]);
  });

  test("a survey that dies is made again, and workers that die or stand still cost only their own cards", async () => {
    useFakeCards([{}, {}, {}, {}]);
    const workerEntry = workerAfter(`
      import { existsSync, writeFileSync } from "node:fs";
      const signal = (name) => process.kill(process.pid, name);
      const marker = new URL("surveyed", import.meta.url);
      if (!existsSync(marker)) {
        writeFileSync(marker, "");
        signal("SIGKILL");
      }
      const card = process.env.CUDA_VISIBLE_DEVICES;
      if (card === "${fakeUuid(0)}") signal("SIGSEGV");
      const send = process.send;
      process.send = (message, ...rest) =>
        card === "${fakeUuid(1)}" && message.type === "sample" ? signal("SIGKILL") : send.call(process, message, ...rest);
      process.on("exit", () => signal(card === "${fakeUuid(2)}" ? "SIGSEGV" : "SIGSTOP"));`);
    const report = await finished(await begin({ workerEntry }));
    expect(outcomes(report)).toEqual(["untested crashed", "untested crashed", "pass", "pass"]);
  });

  test("a worker that stands still before its first word blames no card", async () => {
    useFakeCards([{}]);
    const run = await begin({
      workerEntry: workerAfter(`if (process.env.CUDA_VISIBLE_DEVICES) process.kill(process.pid, "SIGSTOP");`),
      discovery: { hurry: false, backend: "cuda" },
      thresholds: { setUpSeconds: 0.5 },
    });
    expect(outcomes(await finished(run))).toEqual(["untested stalled"]);
  });

  test("the sensors stop a card that nears its shutdown limit, and one that is gone", async () => {
    const nvml = useFakeCards([{}, {}]);
    const run = await begin({ forever: true, seconds: 60 });
    for (const card of [0, 1]) await run.until("sample", ({ uuid }) => uuid === fakeUuid(card));
    nvml.setCard(0, { temperature: 94 });
    await run.until("card-stopped");
    nvml.setCard(1, { fault: "lost" });
    expect(outcomes(await finished(run))).toEqual(["fail overheat", "fail lost"]);
  });

  test("a failed launch is the card's fault once the sensors find it gone", async () => {
    const nvml = useFakeCards([{}], { faults: { 0: { fault: "launch-failed", afterSeconds: 0.5 } } });
    const run = await begin({ seconds: 60 });
    await run.until("card-stopped");
    nvml.setCard(0, { fault: "lost" });
    expect(outcomes(await finished(run))).toEqual(["fail lost crashed"]);
  });

  test("--max-temp lowers the safety limit", async () => {
    useFakeCards([{ temperature: 70 }, { temperature: 60 }]);
    expect(outcomes(await finished(await begin({ maxTemperatureCelsius: 65 })))).toEqual(["fail overheat", "pass"]);
  });

  test("a busy card gets no worker", async () => {
    useFakeCards([{ computeProcesses: [{ pid: 77 }] }, { graphicsProcesses: [{ pid: 78 }] }]);
    const run = await begin();
    expect(outcomes(await finished(run))).toEqual(["untested busy", "pass"]);
    expect(run.all("worker-started").map(({ uuid }) => uuid)).toEqual([fakeUuid(1)]);
  });

  test("a card is busy also when the container hides who keeps it so", async () => {
    const holding = { memory: `${80 * 2 ** 30} 0 ${40 * 2 ** 30}` };
    useFakeCards([{ answers: { ...holding, utilization: "100 40" } }, { answers: holding }]);
    expect(outcomes(await finished(await begin()))).toEqual(["untested busy", "pass"]);
  });

  test("--force loads a busy card, whose results are checked but earn no pass", async () => {
    useFakeCards([{ computeProcesses: [{ pid: 77 }] }]);
    const report = await finished(await begin({ force: true, seconds: 3 }));
    expect(outcomes(report)).toEqual(["untested shared disturbed"]);
    expect(report.cards[0]?.results[0]?.checks).toBeGreaterThan(0);
  });

  test("in a container, a process that is just leaving and our worker under another id are no strangers", async () => {
    const nvml = useFakeCards([{ computeProcesses: [{ pid: 900_001 }] }]);
    const run = await begin({ forever: true });
    nvml.setCard(0, { computeProcesses: [] });
    await run.until("worker-started");
    nvml.setCard(0, { computeProcesses: [{ pid: 900_002 }] });
    await run.loadFor(5);
    expect(run.all("judgement").at(-1)?.report.cards[0]).toMatchObject({
      findings: [],
      coverage: { sharedSeconds: 0, neighboursVisible: true },
    });

    nvml.setCard(0, { computeProcesses: [{ pid: 900_002 }, { pid: 900_003 }] });
    await run.until("judgement", ({ report }) => report.cards[0]?.findings.length);
    run.stop();
    expect((await finished(run)).cards[0]?.findings).toMatchObject([{ kind: "shared" }]);
  });

  test("a stop ends a hung card's worker too, and only an endless run passes by it", async () => {
    useFakeCards([{}, {}], { faults: { 0: { fault: "hang", afterSeconds: 2 } } });
    const run = await begin({ forever: true, seconds: 0.5 });
    await run.until("work-ended", ({ uuid }) => uuid === fakeUuid(1));
    await run.loadFor(9);
    run.stop();
    expect(outcomes(await finished(run))).toEqual(["untested stalled", "pass"]);
  });

  test("pulses begin together on cards that have drifted apart, and memtest says how much it tested", async () => {
    useFakeCards([{}, {}]);
    const workerEntry = workerAfter(`
      const isLate = process.env.CUDA_VISIBLE_DEVICES === "${fakeUuid(1)}";
      if (isLate) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000);`);
    const run = await begin({ work: ["memtest", "pulse"], seconds: 0.5, workerEntry });
    const report = await finished(run);
    expect(outcomes(report)).toEqual(["pass", "pass"]);
    const pulses = run.all("work-started").filter(({ step }) => step === 1);
    expect(pulses).toMatchObject([{ together: true }, { together: true, seq: (pulses[0]?.seq ?? 0) + 1 }]);
    const { coverage, results } = report.cards[0] ?? {};
    expect(coverage?.memoryTestedBytes).toBe(results?.[0]?.memoryBytes);
    expect(results?.map(({ speed }) => speed)).toEqual([undefined, undefined]);
  });

  test("a stop does not wait for a long set-up", async () => {
    useFakeCards([{}]);
    const run = await begin({ work: ["crossover"] });
    await run.until("worker-started");
    run.stop();
    expect(outcomes(await finished(run))).toEqual(["untested interrupted"]);
    expect(run.all("work-started")).toEqual([]);
  });

  test("a lone card's survey goes on as its worker, and WebGPU is not waited for", async () => {
    useFakeCards([{}], { cublas: false });
    const run = await begin({ work: ["memory-global:copy", "gemm-fp8"] });
    const report = await finished(run);
    expect(run.found.surveys.map(({ backend }) => backend)).toEqual(["cuda", "cpu"]);
    expect(run.all("worker-started").map(({ pid }) => pid)).toEqual([run.found.cards[0]?.surveyor?.pid]);
    expect(report.cards[0]?.results).toMatchObject([{ workload: "memory-global", errors: 0 }]);
    expect(report.cards[0]?.coverage.skipped).toMatchObject([{ workload: "gemm-fp8" }]);
  });
});

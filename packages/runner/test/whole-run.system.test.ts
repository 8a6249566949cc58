import { hostname } from "node:os";
import { describe, expect, test } from "vitest";
import { fakeUuid, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { hasSoftwareVulkan, softwareVulkanEnvironment } from "../../../test-support/tools.ts";
import { workerAfter } from "./support/altered-worker.ts";
import { finished, outcomes } from "./support/outcomes.ts";
import { begin, setEnvironment, useFakeCards } from "./support/whole-run.ts";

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

  test("a stop in mid-step is heard, also by a worker that never waits for its card", async () => {
    useFakeCards([{}]);
    const run = await begin({ seconds: 600 });
    await run.loadFor(0.5);
    run.stop();
    expect(outcomes(await finished(run))).toEqual(["untested interrupted"]);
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
    expect(results?.map(({ speed }) => speed)).toEqual(["short", undefined]);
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
    useFakeCards([{}], { architecture: 80 });
    const run = await begin({ work: ["memory-global:copy", "gemm-fp8"] });
    const report = await finished(run);
    expect(run.found.surveys.map(({ backend }) => backend)).toEqual(["cuda", "cpu"]);
    expect(run.all("worker-started").map(({ pid }) => pid)).toEqual([run.found.cards[0]?.surveyor?.pid]);
    expect(report.cards[0]?.results).toMatchObject([{ workload: "memory-global", errors: 0 }]);
    expect(report.cards[0]?.coverage.skipped).toMatchObject([{ workload: "gemm-fp8" }]);
  });
});

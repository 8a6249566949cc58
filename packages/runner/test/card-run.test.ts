// The runner on virtual time, with workers that do as each test says.
import { uptime } from "node:os";
import { setImmediate } from "node:timers/promises";
import {
  type Card,
  type CardReadings,
  defaultThresholds,
  type EventOf,
  type Plan,
  type SensorSnapshot,
  type StreamEvent,
  UsageError,
  type Work,
} from "@burnwatch/contract";
import { afterEach, describe, expect, test, vi } from "vitest";
import { gpu, healthy, planOf, snapshotOf } from "../../../test-support/script.ts";
import { RunClock } from "../src/run/clock.ts";
import { conduct } from "../src/run/conduct.ts";
import { requireTemperatures } from "../src/run/protection.ts";
import type { Outcome, Worker } from "../src/run/worker.ts";

vi.mock("node:os", async (original) => ({ ...(await original<object>()), uptime: vi.fn() }));
afterEach(() => vi.restoreAllMocks());

const tickSeconds = 0.25;
const work: Work = {
  workload: "gemm-fp32",
  variant: "",
  problem: "1x1x1",
  implementation: "ptx",
  unit: "flop/s",
  amountPerRepeat: 1,
  memoryBytes: 1,
};

interface Story {
  plan?: Partial<Plan>;
  sensors?(t: number): SensorSnapshot;
  /** What ends a load at this time, if anything does. */
  faults?: Record<number, Outcome>;
  /** At 2 s, the run stands still for 6 s. */
  standstill?: "stopped" | "slept";
}

async function tell({ plan: more, sensors, faults = {}, standstill }: Story) {
  const steps = [{ workload: "gemm-fp32", variant: "", seconds: 20, required: false }];
  const plan = planOf({ steps, durationSeconds: 20, ...more });
  const snapshotAt = sensors ?? (() => snapshotOf(plan.cards, healthy));
  let [t, stopped, slept] = [0, 0, 0];
  vi.spyOn(performance, "now").mockImplementation(() => (t + stopped) * 1000);
  vi.mocked(uptime).mockImplementation(() => t + stopped + slept);
  const events: StreamEvent[] = [];
  const loads = new Set<() => void>();
  /** By worker, the times at which it loaded its cards. */
  const loadedAt: Record<string, number[]> = {};

  function workerNamed(name: string): Worker {
    const times: number[] = [];
    loadedAt[name] = times;
    let isPaused = false;
    let finish = (_: Outcome) => {};
    return {
      reachesCard: true,
      vacate() {},
      trouble: () => undefined,
      pause: (now) => (isPaused = now),
      prepare: async () => ({ type: "prepared", work }),
      run: (_, seconds) =>
        new Promise((resolve) => {
          let left = seconds;
          function advance(): void {
            if (isPaused) return;
            times.push(t);
            left -= tickSeconds;
            if (faults[t] || left <= 0) finish(faults[t] ?? { type: "ran", completed: true, covered: true });
          }
          finish = (outcome) => loads.delete(advance) && resolve(outcome);
          loads.add(advance);
        }),
      async stop() {
        finish(undefined);
        return true;
      },
      async end() {},
    };
  }

  const start = { version: "1", startedAt: "2026-01-01T00:00:00.000Z", processSeconds: 0, gpusFound: 1, problems: [] };
  const run = conduct({
    header: { ...start, plan, thresholds: defaultThresholds },
    clock: new RunClock(defaultThresholds.pauseSeconds, () => {}),
    journal: { record() {}, withNotes: (report) => report, close: async (report) => report },
    judgementSeconds: Number.POSITIVE_INFINITY,
    force: false,
    host: { hostname: "test" },
    firstSnapshot: snapshotAt(0),
    workerFor: ([{ uuid }], _, kind) => workerNamed(kind === "own" ? uuid : kind),
    onEvent: (event) => events.push(event),
  });
  for (await setImmediate(); !run.ended; await setImmediate()) {
    t += tickSeconds;
    if (t === 2 && standstill) [stopped, slept] = standstill === "stopped" ? [6, 0] : [0, 6];
    run.sensed(snapshotAt(t));
    for (const advance of loads) advance();
    run.tick();
  }
  await run.report;
  const all = <Type extends StreamEvent["type"]>(type: Type) =>
    events.filter((event): event is EventOf<Type> => event.type === type && !("job" in event));
  const reasons = plan.cards.map((card) => all("card-stopped").find(({ uuid }) => uuid === card.uuid)?.reason);
  const loadSeconds = (name = "GPU-0", from = 0, to = t) =>
    tickSeconds * (loadedAt[name] ?? []).filter((at) => at >= from && at <= to).length;
  const [jobEnding] = events.flatMap((event) => ("ending" in event ? event.ending : []));
  return { all, reasons, loadSeconds, jobEnding };
}

const two = [gpu(0), gpu(1)];
const multiGpuStep = (cards: Card[]) => ({
  workload: "nbody",
  variant: "",
  cards: cards.map(({ uuid }) => uuid),
  seconds: 10,
  required: true,
});

/** Two cards, of which the first is stale between these times. */
const staleFrom = (from: number, to: number) => (t: number) => {
  const snapshot = snapshotOf(two, healthy);
  if (t >= from && t < to) Object.assign(snapshot.cards[0] ?? {}, { state: "stale", readings: {} });
  return snapshot;
};

describe("sensors that stop answering", () => {
  test("pause their own card's load, which then gets all of its time", async () => {
    const { all, reasons, loadSeconds } = await tell({ plan: { cards: two }, sensors: staleFrom(5, 35) });
    expect(all("load-paused")).toMatchObject([{ uuid: "GPU-0", t: 35, seconds: 30 }]);
    expect([loadSeconds("GPU-0", 5, 34.9), loadSeconds("GPU-0"), loadSeconds("GPU-1", 0, 20)]).toEqual([0, 20, 20]);
    expect(reasons).toEqual(["completed", "completed"]);
  });

  test("stop the card after a minute", async () => {
    const { all, reasons } = await tell({ plan: { cards: two }, sensors: staleFrom(5, 999) });
    expect(all("load-paused")).toMatchObject([{ uuid: "GPU-0", seconds: 60 }]);
    expect(reasons).toEqual(["unprotected", "completed"]);
  });

  test.each([
    [35, "completed", ["completed", "completed"]],
    [999, "left", ["unprotected", "completed"]],
  ])("until %i s hold a job of several cards, which ends as %s", async (until, ending, expected) => {
    const plan = { cards: two, joint: [multiGpuStep(two)] };
    const { jobEnding, reasons, loadSeconds } = await tell({ plan, sensors: staleFrom(5, until) });
    expect(loadSeconds("multi-gpu", 5, until - 0.1)).toBe(0);
    expect([jobEnding, reasons]).toEqual([ending, expected]);
  });

  const both: CardReadings = { ...healthy, temperatureCelsius: { core: 88, memory: 90 } };
  const aged = (ageSeconds: number, durationSeconds = 0): SensorSnapshot => ({
    ...snapshotOf([gpu(0)], both),
    sources: [{ source: "nvml", up: true, readErrors: 0, ageSeconds, durationSeconds }],
  });

  test.each<[string, (t: number) => SensorSnapshot]>([
    ["a reading that grows old", (t) => aged(Math.max(0, t - 5))],
    ["a card that is up with no temperature left", (t) => snapshotOf([gpu(0)], t < 5 ? both : { powerWatts: 300 })],
    ["one sensor of two that is gone", (t) => snapshotOf([gpu(0)], t < 5 ? both : healthy)],
  ])("include %s", async (_, sensors) => {
    const { reasons, loadSeconds } = await tell({ sensors });
    expect([reasons, loadSeconds("GPU-0", 8)]).toEqual([["unprotected"], 0]);
  });

  test.each<[string, (t: number) => SensorSnapshot]>([
    ["a source that takes 4 s for each read", (t) => aged(t % 4.5, 4)],
    ["one failed read", (t) => snapshotOf([gpu(0)], t === 5 ? {} : both)],
    ["a card that never had a temperature", (t) => snapshotOf([gpu(0)], {}, t > 5 ? "stale" : "up")],
  ])("do not include %s", async (_, sensors) => {
    const { all, reasons } = await tell({ sensors });
    expect([all("load-paused"), reasons]).toEqual([[], ["completed"]]);
  });
});

describe("a card without a temperature", () => {
  const problem = { kind: "version-mismatch", message: "The driver and NVML differ.", advice: "Reboot." } as const;
  const nothing: SensorSnapshot = { sources: [], cards: [], host: {} };
  const broken = { ...nothing, sources: [{ source: "nvml", up: false, readErrors: 0, problem }] };
  const slice = gpu(0, { uuid: "MIG-0" });

  test.each<[string, SensorSnapshot, string]>([
    ["is broken", broken, "The driver and NVML differ. Reboot."],
    ["is missing", nothing, "nvidia-smi"],
    ["reads only its neighbour", snapshotOf([gpu(1)], healthy), "nvidia-smi"],
    ["never answers for it", snapshotOf([gpu(0)], {}, "stale"), "dmesg"],
  ])("is not loaded if NVML %s", async (_, snapshot, cause) => {
    const { all } = await tell({ sensors: () => snapshot });
    expect(all("card-stopped")).toMatchObject([{ reason: "unprotected", message: expect.stringContaining(cause) }]);
    expect(all("work-started")).toEqual([]);
    expect(() => requireTemperatures([gpu(0)], snapshot)).not.toThrow();
  });

  test.each<[string, Card, SensorSnapshot]>([
    ["a vGPU, or a card under WSL2", gpu(0), snapshotOf([gpu(0)], {})],
    ["a vGPU that NVML names otherwise", gpu(0), snapshotOf([gpu(1)], {})],
    ["a MIG slice", { ...slice, board: "GPU-0" }, snapshotOf([gpu(0)], {})],
    ["a MIG slice whose board is hidden", slice, snapshotOf([gpu(1)], healthy)],
    ["another vendor's card", gpu(0, { vendor: "apple" }), broken],
    ["the CPU", gpu(0, { kind: "cpu" }), nothing],
  ])("is loaded if it is %s, but not under --max-temp", async (_, card, snapshot) => {
    expect((await tell({ plan: { cards: [card] }, sensors: () => snapshot })).reasons).toEqual(["completed"]);
    expect(() => requireTemperatures([card], snapshot)).toThrow(UsageError);
  });

  test("is waited for while its driver starts", async () => {
    expect((await tell({ plan: { cards: two }, sensors: staleFrom(0, 6) })).reasons).toEqual([
      "completed",
      "completed",
    ]);
  });
});

const kernelFault = { type: "failed", reason: "kernel-fault", status: 700, message: "it faulted" } as const;
const failure = (reason: "ecc" | "lost"): Outcome => ({ type: "failed", reason, message: "it failed" });

test("after a late kernel fault, the step is tried again for its whole time", async () => {
  const { all, reasons, loadSeconds } = await tell({ faults: { 19: kernelFault } });
  expect(all("kernel-fault")).toMatchObject([{ uuid: "GPU-0", step: 0, status: 700 }]);
  expect([all("work-ended").map(({ completed }) => completed), reasons]).toEqual([[false, true], ["completed"]]);
  expect(loadSeconds()).toBe(39);
});

test("a card's second kernel fault stops it, though its first step passed in between", async () => {
  const { all, reasons } = await tell({ plan: { durationSeconds: 60 }, faults: { 5: kernelFault, 30: kernelFault } });
  expect([all("kernel-fault").length, reasons]).toEqual([2, ["crashed"]]);
});

test("an ECC error in a job stops its only card, and leaves several to show it alone", async () => {
  const faults = { 5: failure("ecc") };
  const alone = await tell({ plan: { cards: two, joint: [multiGpuStep([gpu(0)])] }, faults });
  const together = await tell({ plan: { cards: two, joint: [multiGpuStep(two)] }, faults });
  expect(alone.reasons).toEqual(["ecc", "completed"]);
  expect([together.jobEnding, together.reasons]).toEqual(["lost", ["completed", "completed"]]);
});

test.runIf(process.platform === "linux").each([
  ["stopped", "lost", failure("lost")],
  ["stopped", "ecc", failure("ecc")],
  ["stopped", "completed", kernelFault],
  ["slept", "suspended", failure("lost")],
  ["slept", "ecc", failure("ecc")],
  ["slept", "suspended", kernelFault],
] as const)("a run that %s ends as %s when a fault follows", async (standstill, reason, fault) => {
  const { all, reasons } = await tell({ standstill, faults: { 12: fault } });
  expect([reasons, all("kernel-fault").length]).toEqual([[reason], Number(reason === "completed")]);
});

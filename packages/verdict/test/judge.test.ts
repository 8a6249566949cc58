import { reportSchema } from "@burnwatch/contract";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gpu, healthy, judge, Script } from "../../../test-support/script.ts";
import { RunningMedian } from "../src/facts/series.ts";

const cardOf = (script: Script) => script.report.cards[0];
const reasonsOf = (script: Script) => cardOf(script)?.untested.map(({ reason }) => reason);
const kindsOf = (script: Script) => cardOf(script)?.findings.map(({ kind }) => kind);
const mismatch = { type: "mismatch", uuid: "GPU-0", check: "digest", message: "repeat 7 differs" } as const;
const sample = {
  type: "sample",
  uuid: "GPU-0",
  warmUp: false,
  amount: 20,
  seconds: 0.2,
  wallSeconds: 0.25,
  checks: 2,
  errors: 0,
} as const;
const skip = { type: "step-skipped", uuid: "GPU-0", step: 1, reason: "unsupported", message: "no bf16" } as const;
const withProcesses = (...pids: number[]) => ({ ...healthy, computeProcesses: pids.map((pid) => ({ pid })) });

describe("a healthy run", () => {
  test("passes, with its coverage", () => {
    const { report } = new Script()
      .startWorkers()
      .round({ readings: withProcesses(100) })
      .end();
    expect(reportSchema.parse(report).verdict).toBe("pass");
    expect(report.cards[0]).toMatchObject({ verdict: "pass", findings: [], untested: [], startupSeconds: 0.5 });
    expect(report.cards[0]?.coverage).toEqual({
      loadSeconds: 10,
      sharedSeconds: 0,
      unprotectedSeconds: 0,
      memoryBytes: 2000,
      memoryTestedBytes: 0,
      references: [],
      skipped: [],
      sensors: ["nvml"],
      neighboursVisible: true,
      maxTemperatureCelsius: 60,
      maxPowerWatts: 300,
      powerLimitWatts: 310,
      notes: [],
    });
  });

  test("keeps warm-up, outliers and idle readings out of the sustained figures", () => {
    const script = new Script().sense({ clockHertz: { core: 2e8 }, powerWatts: 50 }).begin(0);
    script.load(0.25, { warmUp: true, rate: 60 }).load(1, { warmUp: true, rate: 150, readings: { powerWatts: 10 } });
    script.load(3).load(1, { rate: 20, readings: { ...healthy, powerWatts: 100 } });
    const result = cardOf(script)?.results[0];
    expect(result).toMatchObject({
      sustained: 100,
      burst: 150,
      clockHertz: 1e9,
      powerWatts: 250,
      checks: 42,
      errors: 0,
    });
    expect(result?.delivered).toBeCloseTo(((3 * 100 + 20) * 0.8) / 4);
    expect(result?.shareOfPeak).toBeCloseTo(0.5);
    expect(result?.shareOfPeakAtClock).toBeCloseTo(0.8);
  });

  test("delivers no more than the card's timer allows when the host notices work late", () => {
    const script = new Script().begin(0).load(1, { warmUp: true });
    for (const wallSeconds of [0.05, 0.25]) {
      const figures = { warmUp: false, amount: 25, seconds: 0.25, wallSeconds, checks: 1, errors: 0 };
      script.each((uuid) => ({ type: "sample", uuid, ...figures }));
    }
    expect(cardOf(script)?.results[0]?.delivered).toBeCloseTo(100);
  });

  test("has one result for each step however many rounds there are", () => {
    const script = new Script({ durationSeconds: 30 }).round().round().round().end();
    expect(cardOf(script)?.results.map(({ seconds }) => seconds)).toEqual([15, 15]);
  });

  test("counts memory as tested only after a whole pass of memtest", () => {
    const tested = (covered: boolean) =>
      cardOf(new Script().step(0).begin(1, { workload: "memtest" }).load(1).finishStep({ covered }))?.coverage;
    expect([tested(true)?.memoryTestedBytes, tested(false)?.memoryTestedBytes]).toEqual([2000, 0]);
  });

  test("says so when it loads only the CPU", () => {
    const { report } = new Script({ cards: [gpu(0, { kind: "cpu" })] }).round({ readings: null }).end();
    expect(report).toMatchObject({ verdict: "pass", notes: [expect.stringContaining("does not test any GPU")] });
  });
});

describe("findings", () => {
  test("a failed check fails that card alone, at once", () => {
    const script = new Script({ cards: [gpu(0), gpu(1)] }).begin(0).load(1).add(mismatch);
    expect(script.report.cards.map(({ verdict }) => verdict)).toEqual(["fail", "untested"]);
    script
      .add({ ...sample, errors: 2 })
      .load(4)
      .finishStep()
      .step(1)
      .end();
    expect(script.report.cards.map(({ verdict }) => verdict)).toEqual(["fail", "pass"]);
    expect(script.report.verdict).toBe("fail");
    expect(cardOf(script)?.findings[0]?.message).toBe(
      "2 checks failed in gemm-fp32. The first, 1.0 s into the run, was the digest check: repeat 7 differs.",
    );
  });

  test.each([
    ["in warm-up", { warmUp: true }],
    ["across a pause", { wallSeconds: 100 }],
  ])("an error counts %s, also with no description", (_, more) => {
    expect(kindsOf(new Script().begin(0).add({ ...sample, ...more, errors: 1 }))).toEqual(["wrong-results"]);
  });

  test("a fail outranks an interruption", () => {
    expect(new Script().begin(0).add(mismatch).end("interrupted").report.verdict).toBe("fail");
  });

  test.each(["lost", "hung", "overheat"] as const)("a card that stops as %s fails", (reason) => {
    const script = new Script().begin(0).load(1).end(reason);
    expect(cardOf(script)).toMatchObject({
      verdict: "fail",
      findings: [{ kind: reason, severity: "fail" }],
      untested: [],
    });
  });

  test("a card that is gone after the host slept is untested", () => {
    const script = new Script()
      .begin(0)
      .load(1)
      .add({ type: "pause", seconds: 600 })
      .sense({}, "lost")
      .end("suspended");
    expect(cardOf(script)).toMatchObject({ verdict: "untested", findings: [], untested: [{ reason: "suspended" }] });
  });

  test("the sensors can tell of a lost card, and a stale or sleeping one is not lost", () => {
    expect(kindsOf(new Script().round().sense({}, "lost").end())).toEqual(["lost"]);
    expect(kindsOf(new Script().sense({}, "asleep").round().sense({}, "stale").end())).toEqual([]);
  });

  test("a missing card fails the run and blames none of the others", () => {
    const { report } = new Script({ expectGpus: 2 }).round().end();
    expect(report).toMatchObject({ verdict: "fail", findings: [{ kind: "lost" }], cards: [{ verdict: "pass" }] });
    expect(new Script({ expectGpus: 2 }, { gpusFound: 2 }).round().end().report).toMatchObject({
      verdict: "pass",
      gpusFound: 2,
    });
  });
});

describe("other processes", () => {
  test("a visitor warns, and its time is left out of the sustained rate", () => {
    const script = new Script()
      .startWorkers()
      .begin(0)
      .load(3, { readings: withProcesses(100) });
    script
      .load(4, { rate: 50, readings: withProcesses(100, 7) })
      .finishStep()
      .step(1, 5, { readings: withProcesses(100) })
      .end();
    expect(cardOf(script)).toMatchObject({
      verdict: "warn",
      findings: [{ kind: "shared" }],
      coverage: { sharedSeconds: 4 },
    });
    expect(cardOf(script)?.results[0]?.sustained).toBe(100);
  });

  test("a mostly shared run is no pass", () => {
    const script = new Script()
      .startWorkers()
      .round({ readings: withProcesses(100, 7) })
      .end();
    expect(cardOf(script)).toMatchObject({ verdict: "untested", untested: [{ reason: "disturbed" }] });
  });

  test.each([
    ["our worker under another id", [4242], 0],
    ["our worker and a stranger under other ids", [4242, 4300], 10],
    ["two processes under one id", [1, 1], 10],
    ["our worker for another card", [100, 101], 0],
  ])("%s", (_, pids, sharedSeconds) => {
    const script = new Script({ cards: [gpu(0), gpu(1)] }).startWorkers();
    script.t += 3;
    script.round({ readings: withProcesses(...pids) });
    expect(cardOf(script)?.coverage.sharedSeconds).toBe(sharedSeconds);
  });

  test.each([
    ["once for CUDA and once for Vulkan", [4242, 4242], 0],
    ["beside a stranger", [4242, 4300], 7.25],
    ["twice, and a stranger under the same id", [1, 1, 1], 7.25],
  ])("a worker with two backends is listed %s", (_, pids, sharedSeconds) => {
    const script = new Script().add({ type: "worker-started", uuid: "GPU-0", pid: 100, backends: 2 });
    expect(cardOf(script.round({ readings: withProcesses(...pids) }))?.coverage.sharedSeconds).toBe(sharedSeconds);
  });

  test("our survey, still listed as the load begins, is no stranger", () => {
    const script = new Script().sense(withProcesses()).startWorkers().begin(0);
    script.load(2.5, { readings: withProcesses(4200, 4242) }).load(2.5, { readings: withProcesses(4242) });
    expect(cardOf(script)?.coverage.sharedSeconds).toBe(0);
  });

  test("a worker that is unlisted under Vulkan is no stranger once it uses CUDA", () => {
    const script = new Script().startWorkers().begin(0, { implementation: "wgsl" });
    script.load(5, { readings: withProcesses() }).finishStep();
    script.step(1, 5, { readings: withProcesses(4242) });
    expect(cardOf(script)?.coverage).toMatchObject({ neighboursVisible: true, sharedSeconds: 0 });
  });

  test("a list that goes away under load is said to", () => {
    const script = new Script().sense(withProcesses()).startWorkers().round();
    expect(cardOf(script)?.coverage.notes).toEqual(["Other processes on this card could not be seen."]);
  });

  test("a process that was there before our worker is a stranger", () => {
    const script = new Script()
      .sense(withProcesses(7))
      .startWorkers()
      .round({ readings: withProcesses(7) });
    expect(cardOf(script)?.coverage.sharedSeconds).toBe(10);
  });

  test("where the driver leaves our worker out, that is said, and whoever it lists is a stranger", () => {
    const script = new Script()
      .startWorkers()
      .step(0, 5, { readings: withProcesses() })
      .step(1, 5, { readings: withProcesses(7) });
    expect(cardOf(script)?.coverage).toMatchObject({ neighboursVisible: false, sharedSeconds: 5 });
    expect(cardOf(script)?.coverage.notes).toEqual(["Other processes on this card could not be seen."]);
  });

  test("a driver that is slow to list our worker does not make it a stranger", () => {
    const script = new Script()
      .startWorkers()
      .begin(0)
      .load(1, { readings: withProcesses() })
      .load(4, { readings: withProcesses(4242) });
    expect(cardOf(script)?.coverage).toMatchObject({ neighboursVisible: true, sharedSeconds: 0 });
  });

  test("a MIG slice has its board's readings, but not its board's processes", () => {
    const script = new Script({ cards: [gpu(0, { uuid: "MIG-1", board: "GPU-0" })] })
      .startWorkers()
      .round({ readings: withProcesses(7, 8) })
      .end();
    for (const event of script.events) {
      if (event.type === "sensors") for (const card of event.cards) card.identity.uuid = "GPU-0";
    }
    expect(cardOf(script)).toMatchObject({
      verdict: "pass",
      coverage: { maxTemperatureCelsius: 60, neighboursVisible: false },
    });
  });
});

describe("protection", () => {
  test.each([
    ["apple", "pass"],
    ["nvidia", "untested"],
  ] as const)("an %s card with no sensors is said to be unprotected, and gets %s", (vendor, verdict) => {
    const script = new Script({ cards: [gpu(0, { vendor })] }).round({ readings: null }).end();
    expect(cardOf(script)).toMatchObject({ verdict, coverage: { unprotectedSeconds: 10 } });
    expect(cardOf(script)?.coverage.notes[0]).toContain("no temperature was read");
  });

  test("readings grow old when snapshots stop coming", () => {
    const script = new Script().step(0).step(1, 25, { readings: null }).end();
    expect(cardOf(script)?.coverage.notes[0]).toBe("Unprotected for 15 s, with no fresh readings.");
  });
});

describe("untested", () => {
  test.each(["busy", "crashed", "stalled", "suspended", "unprotected", "interrupted"] as const)(
    "%s, even at the very end",
    (reason) => {
      expect(cardOf(new Script().round().end(reason))).toMatchObject({
        verdict: "untested",
        findings: [],
        untested: [{ reason }],
      });
    },
  );

  test("no card, or an unreachable one, comes with the set-up's advice", () => {
    const problems = [{ kind: "no-driver", message: "No driver.", advice: "Install one." }];
    const advice = expect.arrayContaining([{ reason: "set-up", message: "No driver.", advice: "Install one." }]);
    expect(new Script({ cards: [] }, { problems }).end().report).toMatchObject({
      verdict: "untested",
      untested: advice,
    });
    expect(cardOf(new Script({}, { problems }).end("unreachable"))).toMatchObject({
      verdict: "untested",
      untested: advice,
    });
    expect(new Script({}, { problems }).round().end().report.verdict).toBe("pass");
  });

  test("an unsupported step is skipped, unless it was named or nothing else ran", () => {
    const passedOver = new Script().step(0, 10).add(skip).end();
    expect(cardOf(passedOver)).toMatchObject({
      verdict: "pass",
      coverage: { skipped: [{ workload: "gemm-bf16", message: "no bf16" }] },
    });
    const steps = passedOver.plan.steps.map((step) => ({ ...step, required: true }));
    expect(reasonsOf(new Script({ steps }).step(0, 10).add(skip).end())).toEqual(["unsupported"]);
    expect(
      reasonsOf(
        new Script()
          .add({ ...skip, step: 0 })
          .add(skip)
          .end(),
      ),
    ).toEqual(["unsupported", "unsupported"]);
  });

  test("a step that the host's set-up prevents", () => {
    expect(
      reasonsOf(
        new Script()
          .step(0, 10)
          .add({ ...skip, reason: "set-up" })
          .end(),
      ),
    ).toEqual(["set-up"]);
  });

  test("work that did not run, or did not make every check", () => {
    expect(reasonsOf(new Script().end())).toEqual(["unchecked", "disturbed"]);
    expect(reasonsOf(new Script().step(0, 10).end())).toEqual(["unchecked"]);
    expect(reasonsOf(new Script().step(0).begin(1).load(5).finishStep({ covered: false }).end())).toEqual([
      "unchecked",
    ]);
    const steps = new Script().plan.steps.map((step) => ({ ...step, unchecked: true }));
    expect(cardOf(new Script({ steps }).round().end())?.untested).toEqual([
      { reason: "unchecked", message: "Checking was turned off." },
    ]);
  });

  test("time in which the worker stood still is not load", () => {
    const script = new Script()
      .step(0, 1)
      .begin(1)
      .load(1)
      .add({ ...sample, wallSeconds: 8 })
      .finishStep()
      .end();
    expect(cardOf(script)).toMatchObject({ untested: [{ reason: "disturbed" }], coverage: { loadSeconds: 2 } });
  });

  test("an endless run needs a full round", () => {
    const endless = () => new Script({ durationSeconds: null });
    const cut = { completed: false };
    expect(reasonsOf(endless().step(0).begin(1).load(4).finishStep(cut).end("interrupted"))).toEqual(["interrupted"]);
    expect(endless().round().begin(0).load(1).finishStep(cut).end("interrupted").report.verdict).toBe("pass");
    expect(endless().step(0).add(skip).end("interrupted").report.verdict).toBe("pass");
    expect(endless().round().end("stalled").report.verdict).toBe("untested");
  });
});

describe("a damaged recording", () => {
  const passingRuns = fc
    .record({ cards: fc.integer({ min: 1, max: 3 }), rounds: fc.integer({ min: 1, max: 2 }), endless: fc.boolean() })
    .map(({ cards, rounds, endless }) => {
      const plan = {
        cards: Array.from({ length: cards }, (_, index) => gpu(index)),
        durationSeconds: endless ? null : rounds * 10,
      };
      const script = new Script(plan).startWorkers();
      for (let round = 0; round < rounds; round++) script.round();
      return script.end(endless ? "interrupted" : "completed").events;
    });
  const damages = {
    cut: <Item>(events: Item[], at: number) => events.slice(0, at),
    gap: <Item>(events: Item[], at: number, length: number) => events.toSpliced(at, length),
    repeat: <Item>(events: Item[], at: number, length: number) =>
      events.toSpliced(at, 0, ...events.slice(at, at + length)),
  };

  test.each(Object.entries(damages))("is never a pass, nor a fail: %s", (_, damage) => {
    const property = fc.property(passingRuns, fc.nat(), fc.integer({ min: 1, max: 9 }), (events, place, length) => {
      expect(judge(events).verdict).toBe("pass");
      const report = judge(damage(events, 1 + (place % (events.length - 1)), length));
      expect(new Set([report, ...report.cards].map(({ verdict }) => verdict))).toEqual(new Set(["untested"]));
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });
});

test("the median of a long series stays true in fixed memory", () => {
  const median = new RunningMedian();
  expect(median.value).toBeUndefined();
  for (const value of [4, 1, 30, 2]) median.add(value);
  expect(median.value).toBe(3);
  for (let value = 0; value < 3_000_000; value++) median.add(value);
  expect((median.value ?? 0) / 1_500_000).toBeCloseTo(1, 2);
});

// Runs that are easy to judge wrongly, written by hand, with the sound cases beside them.
import { type Card, defaultThresholds, type LeftOut, steadyMeasurements, type Work } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { type Behaviour, burn, clockAt, findingsIn, messageIn, notesIn, statesIn } from "../../../test-support/burn.ts";
import { gpu, healthy, Script } from "../../../test-support/script.ts";

describe("a busy host", () => {
  const late = (isLate: (t: number) => boolean): Behaviour => ({
    rate: (t) => (isLate(t) ? 40 : 100),
    hostLate: (t) => (isLate(t) ? 0.6 : 0),
  });
  const always = late(() => true);

  test.each([
    ["for 0.5 s in 5", (t: number) => t % 5 < 0.5, undefined],
    ["for 3 s in 4", (t: number) => t % 4 < 3, ["19 s of gemm-fp32 on a busy host"]],
  ])("that is late %s makes no card slow", (_, isLate, notCovered) => {
    const report = burn([late(isLate), {}, {}]);
    expect(report.verdict).toBe("pass");
    const row = report.cards[0]?.checklist?.find(({ item }) => item === "speed");
    expect([row?.state, row?.notCovered]).toEqual(["pass", notCovered]);
  });

  test("hides neither a slow card nor, as its reference, a slow peer", () => {
    const isLate = (t: number) => t % 4 < 3;
    expect(findingsIn(burn([{ ...late(isLate), rate: (t) => (isLate(t) ? 40 : 80) }, {}]))[0]).toContain("slow fail");
    expect(findingsIn(burn([{ rate: 80 }, late(isLate), late(isLate), {}]))[0]).toContain("slow fail");
  });

  test("that is nearly always late leaves the speed unchecked", () => {
    const report = burn([late((t) => t < 115), {}], { seconds: 120 });
    expect(report.cards[0]).toMatchObject({ verdict: "untested", findings: [], untested: [{ reason: "disturbed" }] });
    expect(statesIn(report)).toMatchObject({ speed: "unchecked", results: "pass" });
  });

  test.each([
    ["too small to fill the card", { ...always, work: { amountPerRepeat: 1e-3 } }, {}, "too small"],
    ["of the user's own", always, { problem: "64x64x64" }, "waiting for its host"],
  ])("is no fault on a problem %s, whose rates are still reported", (_, card, step, note) => {
    const report = burn([card, card], { step });
    expect([report.verdict, statesIn(report).speed]).toEqual(["pass", "not-covered"]);
    expect(notesIn(report)).toContain(note);
    expect(report.cards[0]?.results).toMatchObject([{ sustained: 40, burst: 40 }]);
    expect(report.facts?.cards[0]?.steps[0]?.roundRates).toEqual([40]);
  });
});

test("memtest at a quarter of its peers' rate is slow, though each card filled another size", () => {
  const memtest = (problem: string, rate: number): Behaviour => {
    const work: Partial<Work> = { workload: "memtest", unit: "B/s", problem, fillsMemory: true };
    return { work, rate };
  };
  const report = burn([memtest("70GiB", 25), memtest("71GiB", 100), memtest("72GiB", 98)]);
  expect([findingsIn(report), statesIn(report).speed]).toEqual([["slow fail unexplained", "", ""], "fail"]);
});

test.each<[string, Behaviour, number, string]>([
  ["6% at the same clock", { rate: 94 }, 0.05, "warn"],
  ["6% by its clock", { rate: 94, readings: clockAt(940) }, 0.05, "warn"],
  ["7% under a limit of 12%", { rate: 93 }, 0.12, "pass"],
])("a loss of %s", (_, card, slowWarnRatio, verdict) => {
  const thresholds = { ...defaultThresholds, slowWarnRatio, slowFailRatio: 2 * slowWarnRatio };
  const report = burn([card, {}, {}], { header: { thresholds } });
  expect([report.verdict, statesIn(report).speed]).toEqual([verdict, verdict]);
});

describe("a history with an overclocked run", () => {
  const withHistory = (card: Behaviour, ...earlier: Behaviour[]) => {
    const runs = earlier.flatMap((each) => burn([each]).cards.flatMap((one) => steadyMeasurements(one, one.results)));
    return burn([card], { header: { references: { history: { "GPU-0": runs } } } });
  };
  const aboveHighest = { rate: 120, readings: clockAt(1200) };
  const underHighest = { rate: 110, readings: clockAt(1100) };
  const raisedLimit = { rate: 110, readings: { ...clockAt(1100), powerLimitWatts: 400 } };

  test.each<[string, Behaviour[]]>([
    ["above the highest clock", [aboveHighest]],
    ["under the highest clock", [underHighest]],
    ["by a raised power limit", [raisedLimit, raisedLimit]],
    ["among stock runs", [underHighest, {}, {}]],
  ])("%s passes the card at its stock clock", (_, earlier) => {
    expect(withHistory({}, ...earlier).verdict).toBe("pass");
  });

  test("still shows a loss of work per clock", () => {
    expect(findingsIn(withHistory({ rate: 85 }, aboveHighest, {}))).toEqual(["slow fail unexplained"]);
    expect(findingsIn(withHistory({ rate: 85 }, underHighest))).toEqual(["slow fail unexplained"]);
  });
});

describe("a kernel of ours that faults", () => {
  const fault = (status: number) =>
    ({ type: "kernel-fault", uuid: "GPU-0", step: 0, status, message: "it faulted" }) as const;
  const h100 = { model: "NVIDIA H100 80GB HBM3", units: 132 };

  function twice(status: number, card: Partial<Card>, { peer = false, readings = healthy, problem = "" } = {}) {
    const steps = [{ workload: "gemm-fp32", variant: "", seconds: 10, required: false, problem: problem || undefined }];
    const script = new Script({ steps, cards: [gpu(0, card), ...(peer ? [gpu(1, card)] : [])] });
    script.sense(readings).add(fault(status)).add(fault(status));
    script.add({ type: "card-stopped", uuid: "GPU-0", reason: "crashed", message: "It faulted." });
    const from = script.events.length;
    script.round({ readings }).end();
    // The card that stopped does none of that work.
    for (const [index, event] of script.events.entries()) {
      if (index >= from && "uuid" in event && event.uuid === "GPU-0")
        script.events[index] = { type: "unknown", seq: event.seq, t: event.t };
    }
    return script.report;
  }

  describe.each([700, 702, 714, 715, 719, 226])("with CUDA status %i", (status) => {
    test("once is a warning", () => {
      const { report } = new Script().add(fault(status)).round().end();
      expect([report.verdict, findingsIn(report), statesIn(report).driver]).toEqual([
        "warn",
        ["kernel-fault warn"],
        "warn",
      ]);
    });

    test("twice fails where it passes on a peer, or on a model that we have run", () => {
      for (const report of [twice(status, {}, { peer: true }), twice(status, h100)]) {
        expect(report.cards[0]).toMatchObject({ verdict: "fail", findings: [{ kind: "kernel-fault" }], untested: [] });
        expect(statesIn(report)).toMatchObject({ driver: "fail", results: "unchecked" });
      }
    });
  });

  test.each([
    ["on an unknown model", () => twice(700, {})],
    ["on the user's own problem", () => twice(700, h100, { problem: "7x7x7" })],
    ["on a MIG slice", () => twice(700, { ...h100, board: "GPU-9" })],
    [
      "under a display's watchdog",
      () => twice(702, h100, { peer: true, readings: { ...healthy, displayActive: true } }),
    ],
  ])("twice %s is untested", (_, judged) => {
    const report = judged();
    expect(report.cards[0]).toMatchObject({ verdict: "untested", findings: [], untested: [{ reason: "crashed" }] });
    expect(statesIn(report).driver).toBe("unchecked");
  });
});

test("an ECC error as the context is made fails the card's memory, with no word of its seating", () => {
  const { report } = new Script().sense(healthy).end("ecc");
  expect([report.verdict, findingsIn(report), statesIn(report).memory]).toEqual(["fail", ["ecc fail"], "fail"]);
  expect(messageIn(report)).toContain("memory");
  expect(messageIn(report)).not.toContain("seating");
});

describe("Ctrl-Z", () => {
  /** The worker's last samples wait in the pipe, and are read before the next snapshot. */
  function stopFor(script: Script, seconds: number): Script {
    script.t += seconds;
    return script.add({ type: "pause", seconds }).load(0.25, { readings: null });
  }

  test.each(["hung", "ecc"] as const)("for 6 s does not excuse a card that ends as %s 10 s later", (reason) => {
    const { report } = stopFor(new Script().begin(0).load(2), 6).load(10).end(reason);
    expect(report.cards[0]).toMatchObject({ verdict: "fail", findings: [{ kind: reason }] });
  });

  test("costs a sound card nothing, however often it comes", () => {
    const script = new Script().step(0).begin(1);
    for (const seconds of [6, 30, 30, 600]) stopFor(script.load(2), seconds);
    const { report } = script.load(2).finishStep().end();
    expect(report.cards[0]?.checklist?.map(({ state, notCovered }) => [state, notCovered])).toEqual(
      new Script()
        .round()
        .end()
        .report.cards[0]?.checklist?.map(({ state, notCovered }) => [state, notCovered]),
    );
    expect(report.verdict).toBe("pass");
  });
});

describe("a card on the bus that no driver has taken", () => {
  const leftOut = (reason: LeftOut["reason"]): LeftOut => ({ ...gpu(7), reason, message: "It has no driver." });
  const judged = (card: Card, ...all: LeftOut[]) =>
    new Script({ cards: [card] }, { leftOut: all }).round().end().report;

  test("keeps a run of the whole host from passing, and none of its other cards", () => {
    expect(judged(gpu(0), leftOut("unbound"))).toMatchObject({
      verdict: "untested",
      untested: [{ reason: "unbound", message: expect.stringContaining("0000:17:00.0") }],
      cards: [{ verdict: "pass" }],
    });
  });

  test.each([
    ["the run is of chosen cards", () => judged(gpu(0), leftOut("not-selected"), leftOut("unbound"))],
    ["the run is of the CPU", () => judged(gpu(0, { kind: "cpu" }), leftOut("unbound"))],
    ["it is passed through", () => judged(gpu(0), leftOut("unavailable"))],
  ])("is only noted if %s", (_, judge) => {
    const { verdict, notes } = judge();
    expect([verdict, notes.join()]).toEqual(["pass", expect.stringContaining("was not tested: It has no driver.")]);
  });
});

test("the count that is expected may come from a file", () => {
  const { report } = new Script({}, { expectations: { count: 2 } }).round().end();
  expect(report).toMatchObject({
    verdict: "fail",
    findings: [{ message: expect.stringContaining("of the 2 expected") }],
  });
});

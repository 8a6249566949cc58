import type { Card, CardReadings, Mismatch, MultiGpuStep, Plan, Report, Work } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { burn, findingsIn, messageIn } from "../../../test-support/burn.ts";
import { gpu, healthy, planOf, Script } from "../../../test-support/script.ts";
import { makePlan } from "../src/make-plan.ts";
import { type MultiGpuOptions, withMultiGpuWork } from "../src/multi-gpu-plan.ts";
import { Schedule } from "../src/run/schedule.ts";

const gpus = (count: number) => Array.from({ length: count }, (_, index) => gpu(index));
const verdictsIn = ({ cards }: Report) => cards.map(({ verdict }) => verdict).join(" ");
const slot: CardReadings = { pcieGeneration: { max: 4, slot: 4 }, pcieWidth: { max: 16, slot: 16 } };

interface Job {
  rate?: number;
  errors?: number;
  work?: Partial<Work>;
  ending?: "completed" | "crashed" | "unsupported";
}

/** The report of a run whose multi-GPU jobs go as `jobOf` says, and whose cards then do well alone. */
function multiGpuRun(cards: Card[], options: MultiGpuOptions, jobOf: (...gpus: number[]) => Job): Report {
  const script = new Script(withMultiGpuWork(planOf({ cards }), options)).startWorkers().sense({ ...healthy, ...slot });
  for (const [step, { workload, cards: uuids }] of (script.plan.joint as MultiGpuStep[]).entries()) {
    const { rate = 100, errors = 0, work, ending = "completed" } = jobOf(...uuids.map((uuid) => Number(uuid.slice(4))));
    const usual = { variant: "", problem: "1", implementation: "ptx", unit: "B/s", amountPerRepeat: 1 } as const;
    script.add({ type: "work-started", job: step, work: { workload, ...usual, memoryBytes: 1, ...work } });
    script.add({
      type: "sample",
      job: step,
      warmUp: false,
      amount: rate,
      seconds: 1,
      wallSeconds: 1,
      checks: 5,
      errors,
    });
    script.add({ type: "work-ended", job: step, ending, covered: true, message: "it was so" });
  }
  return script.round().end().report;
}

const nvlink = (rate: number, grade = 0): Job => ({
  rate,
  work: { exchange: "direct", wiring: { nvlink: true, grade } },
});
const pcie = (rate: number): Job => ({ rate, work: { exchange: "direct", wiring: { nvlink: false, grade: 1 } } });
const links = (cards: number, jobOf: (from: number, to: number) => Job, routeOf?: MultiGpuOptions["routeOf"]) =>
  multiGpuRun(gpus(cards), { links: "optional", routeOf }, jobOf);
const bySocket = (from: Card, to: Card) => `${from.gpu >> 2} to ${to.gpu >> 2}`;

describe("links", () => {
  test.each<[string, Report]>([
    ["bridges on pairs", links(4, (from, to) => (from >> 1 === to >> 1 ? nvlink(250) : pcie(20)))],
    ["one bridge among three cards", links(3, (from, to) => (from + to === 1 ? nvlink(250) : pcie(20)))],
    ["a mesh of single and double links", links(4, (from, to) => ((from ^ to) === 3 ? nvlink(48, 1) : nvlink(24, 2)))],
    ["one card alone on its socket", links(5, (from, to) => pcie(from === 4 || to === 4 ? 5 : 25), bySocket)],
    ["a way between sockets that is slow one way", links(8, (from, to) => pcie(from < 4 && to > 3 ? 5 : 25), bySocket)],
    ["PCIe of unknown layout", links(4, (from) => pcie(from === 3 ? 5 : 25))],
    [
      "copies through the host",
      links(
        4,
        (from) => ({ rate: from === 3 ? 5 : 25, work: { exchange: "host" } }),
        () => "same",
      ),
    ],
  ])("%s blame no card", (_, report) => {
    expect(report.verdict).toBe("pass");
  });

  test.each<[string, Report, string]>([
    ["a card on a switch", links(4, (from, to) => nvlink(from === 2 || to === 2 ? 60 : 100)), "pass pass warn pass"],
    [
      "one bridge",
      links(4, (from, to) => (from >> 1 === to >> 1 ? nvlink(from > 1 ? 170 : 255) : pcie(20))),
      "pass pass warn warn",
    ],
    ["one direction between two cards", links(2, (from) => nvlink(from === 0 ? 100 : 50)), "warn warn"],
    ["a card on PCIe", links(4, (from, to) => pcie(from === 0 || to === 0 ? 12 : 25), bySocket), "warn pass pass pass"],
  ])("%s that is slow is warned of", (_, report, verdicts) => {
    expect(verdictsIn(report)).toBe(verdicts);
  });

  test("the finding names the other ends and both rates", () => {
    const report = links(3, (from, to) => nvlink(from === 2 || to === 2 ? 60e9 : 100e9));
    expect(messageIn(report, 2)).toContain("GPU 0 and GPU 1 ran as slowly as 60.0 GB/s, 40.0% under the 100 GB/s");
  });

  test("errors fail the run, and leave untested only the cards that took part", () => {
    const report = links(4, (from, to) => ({ errors: Number(from === 1 && to < 3) }));
    expect([report.verdict, verdictsIn(report)]).toEqual(["fail", "untested untested untested pass"]);
    expect(report.findings).toMatchObject([
      { kind: "wrong-results", message: expect.stringContaining("GPU 1 was in every job") },
    ]);
  });

  test("a crash of our own worker is counted against no card, and earns no pass", () => {
    const report = links(3, (from, to) => ({ ending: from === 0 && to === 1 ? "crashed" : "completed" }));
    expect([report.findings, findingsIn(report), verdictsIn(report)]).toEqual([
      [],
      ["", "", ""],
      "untested untested pass",
    ]);
  });

  test.each([
    ["optional", "pass"],
    ["required", "untested"],
  ] as const)("%s links that cannot run give %s", (asked, verdict) => {
    const report = multiGpuRun(gpus(1), { links: asked }, () => ({ ending: "unsupported" }));
    expect([report.verdict, report.cards[0]?.coverage.skipped]).toMatchObject([verdict, [{ workload: "peer-copy" }]]);
  });
});

describe("scaling", () => {
  const speedUps = ({ scaling = [] }: Report) =>
    scaling.slice(0, 3).map(({ speedUp, efficiency }) => [speedUp, efficiency]);
  const none = [undefined, undefined];

  test("is measured against one card, and not given for a job that erred", () => {
    const report = multiGpuRun(gpus(3), { scaling: true }, (...ranks) => ({
      rate: [100, 180, 240][ranks.length - 1],
      errors: Number(ranks.length === 3),
    }));
    expect(speedUps(report)).toEqual([[1, 1], [1.8, 0.9], none]);
    expect(report.verdict).toBe("fail");
  });

  test("is never given for ranks that share a card, or for a software adapter", () => {
    expect(speedUps(multiGpuRun(gpus(2), { scaling: true, ranks: 3 }, () => ({})))).toEqual([[1, 1], [1, 0.5], none]);
    expect(speedUps(multiGpuRun([gpu(0, { kind: "software" })], { scaling: true }, () => ({})))).toEqual([none, none]);
  });

  test("errors that the first card also makes alone are its own", () => {
    const report = multiGpuRun(gpus(2), { scaling: true }, () => ({ errors: 1 }));
    expect([report.findings, findingsIn(report), verdictsIn(report)]).toEqual([
      [],
      ["wrong-results fail", ""],
      "fail pass",
    ]);
  });

  test("fits into a duration that was given, and otherwise adds to it", () => {
    const plan = makePlan({ mode: "bench", cards: gpus(3), workloads: [{ work: "nbody" }], durationSeconds: 8 });
    const fitted = withMultiGpuWork(plan, { scaling: true, keepsDuration: true });
    expect([...fitted.steps, ...(fitted.joint ?? [])].map(({ seconds }) => seconds)).toEqual([2, 2, 2, 2]);
    expect(withMultiGpuWork(plan, { scaling: true }).durationSeconds).toBe(32);
  });
});

describe("identical cards on WebGPU", () => {
  const work = { implementation: "wgsl" } as const;
  const idle = { powerWatts: 30, utilizationRatio: { core: 0 } };

  test("pass only if their own sensors showed the load", () => {
    const report = burn([{ work }, { work, readings: idle }, { work, blind: true }]);
    expect(verdictsIn(report)).toBe("pass untested untested");
    expect(report.cards[1]?.untested).toMatchObject([{ reason: "unconfirmed" }]);
  });

  test("are not confirmed by the full use that another vendor's idle card reports", () => {
    const card = { vendor: "amd" } as const;
    expect(
      verdictsIn(
        burn([
          { card, work },
          { card, work, readings: { powerWatts: 30 } },
        ]),
      ),
    ).toBe("pass untested");
  });

  test("are not blamed for work that their sensors did not show", () => {
    const report = burn([{ work }, { work }, { work, readings: idle, rate: 50 }]);
    expect([report.verdict, verdictsIn(report)]).toEqual(["fail", "pass pass untested"]);
    expect(report.findings[0]?.message).toMatch(/^On GPU 2 or its twin: /);
  });

  test("need not show their load where the model is unique, or on CUDA", () => {
    const unique = { work, blind: true, card: { model: "Other", vendor: "apple" } } as const;
    const showsNoLoad = { readings: { utilizationRatio: undefined, powerWatts: undefined } };
    expect(verdictsIn(burn([unique, showsNoLoad, showsNoLoad]))).toBe("pass pass pass");
  });
});

describe("all cards at once", () => {
  const timesIn = ({ joint = [] }: Plan) =>
    joint
      .filter(({ workload }) => workload !== "peer-copy")
      .map(({ workload, problem, seconds }) => [workload, problem, Number(seconds.toFixed(1))]);
  const standard = (cards: number) =>
    withMultiGpuWork(makePlan({ mode: "burn", cards: gpus(cards), profile: "standard" }), {
      links: "optional",
      wholeHost: true,
    });

  test("join the standard profile on a host with several", () => {
    expect(timesIn(standard(1))).toEqual([]);
    expect(timesIn(standard(8))).toEqual([
      ...["256KiB", "4MiB", "64MiB"].map((size) => ["all-reduce", size, 1.2]),
      ["all-reduce", "1GiB", 8.4],
      ["full-load", undefined, 30],
    ]);
  });

  test("get their share of a burn-in that names them", () => {
    const named = makePlan({
      mode: "burn",
      cards: gpus(2),
      workloads: [{ work: "full-load" }, { work: "memtest" }],
      durationSeconds: 600,
    });
    expect(timesIn(withMultiGpuWork(named, {}))).toEqual([["full-load", undefined, 300]]);
    expect(named.steps.map(({ workload }) => workload)).toEqual(["memtest"]);
  });

  test("leave a card's own work its time, however long its first set-up takes", () => {
    const plan = makePlan({ mode: "burn", cards: gpus(2), workloads: [{ work: "full-load" }], durationSeconds: 22 });
    const schedule = new Schedule(plan);
    schedule.spendOnMultiGpuWork(20);
    const [first] = schedule.steps();
    schedule.spendOnSetUp(5);
    expect([first?.workload, schedule.elapsedSeconds]).toEqual(["pcie", 20]);
  });

  test.each([
    ["nccl", undefined, 400, "pass"],
    ["nccl", undefined, 399, "fail"],
    ["nccl", "1MiB", 399, "untested"],
    ["ptx", undefined, 400, "pass"],
    ["ptx", undefined, 399, "untested"],
  ] as const)(
    "an all-reduce by %s of the size %s at %i, where 400 is expected, is a %s",
    (implementation, problem, rate, verdict) => {
      const wish = { workload: "all-reduce", variant: "", problem, seconds: 1, required: true, cards: [] };
      const plan = withMultiGpuWork({ ...planOf({ cards: gpus(2) }), joint: [wish] }, {});
      const rates = [{ work: "all-reduce", rate: 400, unit: "B/s", traits: { kind: "all-reduce" } }];
      const script = new Script(plan, { expectations: { rates } }).startWorkers().sense(healthy);
      for (const [job, step] of (plan.joint ?? []).entries()) {
        const work = {
          ...step,
          problem: step.problem ?? "",
          implementation,
          unit: "B/s",
          amountPerRepeat: 1,
          memoryBytes: 1,
        } as const;
        // The small sizes are far slower, and are not judged.
        const amount = step === plan.joint?.at(-1) ? rate : 1;
        script.add({ type: "work-started", job, work });
        script.add({ type: "sample", job, warmUp: false, amount, seconds: 1, wallSeconds: 1, checks: 1, errors: 0 });
        script.add({ type: "work-ended", job, ending: "completed", covered: true, message: "" });
      }
      const [card] = script.round().end().report.cards;
      const links = card?.checklist.find(({ item }) => item === "links");
      expect([card?.verdict, links?.got]).toEqual([verdict, expect.stringContaining(`all-reduce ${rate}.0 B/s`)]);
    },
  );

  /** Ten minutes of a run, of which the full load takes the first half minute. */
  function fullLoad(replays: { during: number; after: number }, mismatch?: Mismatch): Report {
    const wish = { workload: "full-load", variant: "", seconds: 30, required: true, cards: [] };
    const script = new Script(withMultiGpuWork({ ...planOf({ cards: gpus(2) }), joint: [wish] }, {})).startWorkers();
    const work = {
      ...wish,
      problem: "1",
      implementation: "nccl",
      unit: "flop/s",
      amountPerRepeat: 1,
      memoryBytes: 1,
    } as const;
    const sense = (pcieReplays: number) => script.sense({ ...healthy, pcieReplays });
    sense(0).add({ type: "work-started", job: 0, work });
    sense(0);
    if (mismatch) script.add({ type: "mismatch", job: 0, ...mismatch });
    script.add({
      type: "sample",
      job: 0,
      warmUp: false,
      amount: 1,
      seconds: 30,
      wallSeconds: 30,
      checks: 5,
      errors: 0,
    });
    sense(replays.during).add({ type: "work-ended", job: 0, ending: "completed", covered: true, message: "" });
    script.t += 590;
    const readings = { ...healthy, pcieReplays: replays.during + replays.after };
    return script.round({ readings }).end().report;
  }

  test("link errors under the full load are not thinned out by the rest of the run", () => {
    expect(verdictsIn(fullLoad({ during: 0, after: 50 }))).toBe("pass pass");
    const [card] = fullLoad({ during: 50, after: 0 }).cards;
    expect(card?.findings).toMatchObject([
      { kind: "link-errors", message: expect.stringContaining("50 packets again under the full load") },
    ]);
  });

  test("a wrong result in one rank's own part fails that card, and one in the sums fails the run", () => {
    const quiet = { during: 0, after: 0 };
    expect(verdictsIn(fullLoad(quiet, { check: "digest", message: "in GEMM", rank: 1 }))).toBe("pass fail");
    const shared = fullLoad(quiet, { check: "exact", message: "in all-reduce" });
    expect([shared.verdict, verdictsIn(shared)]).toEqual(["fail", "untested untested"]);
  });
});

import type { Card, ChecklistItem, MultiGpuStep, Report, Work } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { gpu, healthy, planOf, Script } from "../../../test-support/script.ts";
import { isAsSearching, searchDoneBy, searchOf } from "../src/fleet/clearing.ts";

const rowOf = ({ cards }: Report, item: ChecklistItem) => cards[0]?.checklist.find((row) => row.item === item);

describe("a speed row with no rate to judge", () => {
  const h200 = { model: "NVIDIA H200", units: 132, architecture: 90 };
  const amd = { model: "Radeon", vendor: "amd" } as const;
  const gemm = { implementationVersion: "13.1.0" };
  const pcie = { workload: "pcie", unit: "B/s", peak: undefined, peakPerClock: undefined } as const;

  test.each<[string, Partial<Card>[], Partial<Work> | undefined, string]>([
    ["a measured model", [{ model: "NVIDIA H100 80GB HBM3" }], gemm, "the rates of its model"],
    ["a model with only a floor", [h200], { ...gemm, implementation: "wgsl" }, "the rates of its design"],
    ["a card that began no step", [h200], undefined, "the rates of its model"],
    ["steps with no figure", [h200], pcie, "no figure for these steps"],
    ["another vendor's card", [amd], gemm, "no figure for this card"],
    ["two of those", [amd, amd], gemm, "the rates of its peers"],
    ["a MIG slice", [{ ...h200, board: "GPU-9" }], gemm, "no figure for this card"],
  ])("says what is expected of %s", (_, cards, work, expected) => {
    const script = new Script({ cards: cards.map((card, index) => gpu(index, card)) }).sense(healthy);
    if (work)
      script
        .begin(0, work, work !== pcie)
        .load(0.5, { warmUp: true })
        .finishStep();
    expect(rowOf(script.end().report, "speed")?.expected).toBe(expected);
  });

  test("shows a rate that was timed and is compared with nothing", () => {
    const { report } = new Script().sense(healthy).begin(0, pcie).load(2).finishStep().end();
    expect(rowOf(report, "speed")?.got).toBe("100.0 B/s on pcie");
  });
});

describe("multi-GPU jobs", () => {
  const job = (workload: string, seconds: number, ...cards: number[]): MultiGpuStep => ({
    ...{ workload, variant: "", seconds, required: true },
    cards: cards.map((index) => gpu(index).uuid),
  });
  const joint = [
    job("all-reduce", 1, 0, 1, 2),
    job("all-reduce", 1, 0, 1, 2),
    job("full-load", 5, 0, 1, 2),
    job("nbody", 8, 1, 2),
  ];

  function run(jobs: MultiGpuStep[]): Report {
    const durationSeconds = jobs.reduce((total, { seconds }) => total + seconds, 10);
    const script = new Script(planOf({ cards: [gpu(0), gpu(1), gpu(2)], joint: jobs, durationSeconds }));
    script.startWorkers().sense(healthy);
    for (const [job, { workload, seconds }] of jobs.entries()) {
      const work = { workload, variant: "", problem: "1", amountPerRepeat: 1, memoryBytes: 1 };
      script.add({ type: "work-started", job, work: { ...work, implementation: "ptx", unit: "B/s" } });
      script.t += seconds;
      script.add({
        type: "sample",
        job,
        warmUp: false,
        amount: 1,
        seconds,
        wallSeconds: seconds,
        checks: 1,
        errors: 0,
      });
      script.add({ type: "work-ended", job, ending: "completed", covered: true, message: "" });
    }
    return script.round().end().report;
  }

  test("count among the steps and the load of the cards that did them, a sweep as one step", () => {
    const report = run(joint);
    expect([rowOf(report, "results")?.got, rowOf(report, "driver")?.got]).toEqual([
      "4 steps, 0 of 83 checks wrong",
      "17 s of load",
    ]);
    expect(report.cards.map(({ coverage }) => coverage.multiGpuSeconds)).toEqual([7, 15, 15]);
  });

  test("do not keep a run from clearing one of the same command, which a run without them cannot", () => {
    const report = run(joint);
    const clearedBy = ({ cards }: Report) =>
      cards.map((card, index) => isAsSearching(searchDoneBy(card), searchOf(report, report.cards[index] ?? card)));
    expect([clearedBy(run(joint)), clearedBy(run([]))]).toEqual([
      [true, true, true],
      [false, false, false],
    ]);
  });
});

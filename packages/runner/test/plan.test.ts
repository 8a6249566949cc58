import { type Plan, UsageError, workName } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { planOf, Script } from "../../../test-support/script.ts";
import { makePlan, type PlanOptions, workloads } from "../src/index.ts";
import { Schedule } from "../src/run/schedule.ts";
import { SweepLimit } from "../src/run/sweep-limit.ts";

const plan = (options: Partial<PlanOptions> = {}) => makePlan({ mode: "burn", cards: [], ...options });

const withoutImages = workloads.filter(({ multiGpuOnly }) => !multiGpuOnly).filter(({ unit }) => unit !== "image/s");

const named = (...names: string[]) => names.map((work) => ({ work }));

/** Follows a schedule as a card would, and lists its steps with their times. */
function follow(plan: Plan, { unsupported = "", setUp = 0, limit = 10_000 } = {}) {
  const schedule = new Schedule(plan);
  const steps: [string, number][] = [];
  for (const step of schedule.steps()) {
    if (step.workload === unsupported) {
      schedule.drop(step);
      continue;
    }
    schedule.spendOnSetUp(setUp);
    const seconds = schedule.secondsFor(step);
    schedule.spendOnLoad(seconds);
    if (steps.push([step.workload, seconds]) === limit) break;
  }
  return steps;
}

const three = named("gemm-fp32", "gemm-bf16", "memory-global:copy");
const times = ({ steps }: Plan) => steps.map((step) => [workName(step), step.seconds]);

describe("a plan", () => {
  test("is a minute of optional steps by default", () => {
    const { durationSeconds, steps } = plan();
    expect(durationSeconds).toBe(60);
    expect(steps.some(({ required }) => required)).toBe(false);
    expect(follow(plan()).join(" ")).toBe(
      "gemm-fp32,14 gemm-bf16,15 silicon,8 memory-global,7 calibration,4 memtest,10 pcie,2",
    );
    expect(follow(plan(), { unsupported: "gemm-bf16" })[1]).toEqual(["gemm-fp16", 15]);
  });

  test("holds a pattern until memtest, unless a step may need the memory", () => {
    const holding = (options = {}) => plan(options).steps.flatMap((step) => (step.retention ? step.workload : []));
    expect(holding()).toEqual(["gemm-fp32", "gemm-bf16", "gemm-fp16", "silicon", "memory-global", "calibration"]);
    expect(holding({ workloads: [{ work: "train-vgg16" }, { work: "memtest" }] })).toEqual([]);
    expect(holding({ workloads: [{ work: "gemm-fp32" }] })).toEqual([]);
  });

  test.each([
    [undefined, 900, 3],
    [60, 60, 1],
    [400, 400, 2],
  ])(
    "standard, given %s s, has every workload but crossover and the convolutional networks in whole rounds",
    (durationSeconds, total, rounds) => {
      const standard = plan({ profile: "standard", durationSeconds });
      const expected = withoutImages.map(({ name }) => name).filter((name) => name !== "crossover");
      expect(new Set(standard.steps.map(({ workload }) => workload))).toEqual(new Set(expected));
      const followed = follow(standard);
      expect(followed).toHaveLength(rounds * standard.steps.length);
      expect(followed.reduce((sum, [, seconds]) => sum + seconds, 0)).toBeCloseTo(total);
    },
  );

  test("standard holds a pattern, but not while it trains", () => {
    const { steps } = plan({ profile: "standard" });
    const holding = (name: string) => steps.filter((step) => workName(step) === name).map(({ retention }) => retention);
    expect([holding("gemm-fp32"), holding("train-gpt2:bf16")]).toEqual([[true], [undefined]]);
  });

  test("soak loops standard's round until it is stopped", () => {
    expect(plan({ profile: "soak" })).toEqual({ ...plan({ profile: "standard" }), durationSeconds: null });
  });

  test("gives the bodies to nbody alone, and benchmarks it if nothing is named", () => {
    const sized = plan({ profile: "standard", bodies: 1000 }).steps.filter(({ problem }) => problem);
    expect(sized).toMatchObject([{ workload: "nbody", problem: "1000" }]);
    expect(plan({ mode: "bench", bodies: 7 }).steps).toMatchObject([{ workload: "nbody", problem: "7" }]);
  });

  test("sweeps matrix size and working set if nothing is named", () => {
    const { steps } = plan({ mode: "bench", sweep: true });
    expect([...new Set(steps.map(workName))]).toEqual(["gemm-fp32", "memory-global:read"]);
  });

  test("requires named work, and runs each variant once", () => {
    const { steps } = plan({ workloads: named("memory-global:copy", " Memory-Global") });
    expect(steps.map(({ variant }) => variant)).toEqual(["copy", "read", "write"]);
    expect(steps.every(({ required }) => required)).toBe(true);
  });

  test("keeps the times that are given, and shrinks them only for a shorter run", () => {
    const workloads = [
      { work: "gemm-fp32", seconds: 120 },
      { work: "memory-global", seconds: 60 },
    ];
    const given = [["gemm-fp32", 120], ...["read", "write", "copy"].map((variant) => [`memory-global:${variant}`, 20])];
    expect([plan({ workloads }).durationSeconds, times(plan({ workloads }))]).toEqual([180, given]);
    expect(times(plan({ workloads, durationSeconds: 1000 }))).toEqual(given);
    expect(times(plan({ workloads, durationSeconds: 90 }))[0]).toEqual(["gemm-fp32", 60]);
  });

  test("benchmarks everything but training, each step in one piece", () => {
    const count = withoutImages.flatMap(({ traits, variants }) => (traits?.kind === "training" ? [] : variants)).length;
    expect(plan({ mode: "bench" })).toMatchObject({ durationSeconds: 4 * count, steps: { length: count } });
    const long = plan({ mode: "bench", workloads: named("gemm-fp32"), durationSeconds: 90 });
    expect(follow(long)).toEqual([["gemm-fp32", 90]]);
  });

  test("benchmarks training five times, and requires only FP32 unless more is named", () => {
    const required = (options: Partial<PlanOptions>) =>
      plan({ mode: "bench", workloads: named("train-vgg16"), ...options }).steps.map((step) => [
        step.variant,
        step.required,
      ]);
    expect(plan({ mode: "bench", workloads: named("train-vgg16") }).rounds).toBe(5);
    expect(plan({ mode: "bench", workloads: named("train-vgg16"), rounds: 2 }).rounds).toBe(2);
    expect(required({}).join(" ")).toBe("fp32,true tf32,false fp16,false bf16,false");
    expect(required({ precision: ["FP16", "tf32"] }).join(" ")).toBe("fp16,true tf32,true");
  });

  test("gives the batch to training alone, and benchmarks every model if nothing is named", () => {
    const { steps } = plan({ workloads: named("gemm-fp32", "train-vgg16:fp16"), batch: 8 });
    expect(steps.map(({ problem }) => problem)).toEqual([undefined, "8"]);
    expect(plan({ mode: "bench", precision: ["fp16"] }).steps.map(workName)).toEqual(
      ["resnet50", "vgg16", "inception3"].map((model) => `train-${model}:fp16`),
    );
  });

  test("sweeps for a second a point, and requires only the smallest", () => {
    const { steps } = plan({ mode: "bench", workloads: named("gemm-fp32"), sweep: true });
    expect(steps.map(({ problem }) => problem)).toEqual(workloads.find(({ name }) => name === "gemm-fp32")?.sweep);
    expect(steps.map(({ seconds, required }) => [seconds, required]).slice(0, 2)).toEqual([
      [1, true],
      [1, false],
    ]);
  });

  test("leaves it to the card to skip unnamed work that lacks the implementation", () => {
    expect(plan({ implementation: "cublas" }).steps.map(workName)).toContain("memory-global:copy");
  });

  test.each<[Partial<PlanOptions>, string]>([
    [{ workloads: named("gemm-fp33") }, "Did you mean gemm-fp32?"],
    [{ workloads: named("memory-global:move") }, "has no variant"],
    [{ workloads: named("memory-global"), implementation: "cublas" }, "has no cublas implementation"],
    [{ workloads: named("gemm-fp32"), problem: "big" }, "MxKxN"],
    [{ workloads: named("memtest"), sweep: true }, "memtest has no sweep"],
    [{ problem: "64x64x64" }, "needs a workload"],
    [{ workloads: named("gemm-fp32"), problem: "64", sweep: true }, "Give only one"],
    [{ workloads: named("gemm-fp32"), bodies: 64 }, "is for nbody"],
    [{ batch: 8 }, "--batch is for train-resnet50"],
    [{ workloads: named("gemm-fp32"), precision: ["fp16"] }, "--precision is for train-resnet50"],
    [{ workloads: named("train-vgg16"), precision: ["fp8"] }, "choose from fp32, tf32, fp16, bf16"],
    [{ workloads: named("train-vgg16:fp32"), precision: ["fp16"] }, "names another precision"],
    [{ workloads: named("train-vgg16"), problem: "513" }, "a batch of 1 to 512"],
    [{ mode: "bench", rounds: 2, durationSeconds: null }, "needs a run that ends"],
  ])("refuses %j", (options, message) => {
    expect(() => plan(options)).toThrow(UsageError);
    expect(() => plan(options)).toThrow(message);
  });
});

describe("a schedule", () => {
  test("gives an unsupported step's time to the others", () => {
    const minute = plan({ workloads: three });
    expect(follow(minute, { unsupported: "gemm-fp32" })).toEqual([
      ["gemm-bf16", 30],
      ["memory-global", 30],
    ]);
    expect(follow(minute, { unsupported: "memory-global" }).map(([, seconds]) => seconds)).toEqual([20, 20, 10, 10]);
  });

  test("runs a stand-in only in place of the step before it, in every round", () => {
    const steps = plan({ workloads: three }).steps.map((step, index) => ({ ...step, standIn: index === 1 }));
    const names = (unsupported: string) =>
      follow({ ...plan(), steps, durationSeconds: 80 }, { unsupported }).map((step) => step.join(" "));
    expect(names("")).toEqual(["gemm-fp32 20", "memory-global 20", "gemm-fp32 20", "memory-global 20"]);
    expect(names("gemm-fp32")).toEqual(["gemm-bf16 20", "memory-global 20", "gemm-bf16 20", "memory-global 20"]);
  });

  test("gives each of a benchmark's steps its own time in each round, whatever set-up takes", () => {
    const repeated = plan({ mode: "bench", workloads: three, rounds: 3 });
    const seconds = follow(repeated, { unsupported: "gemm-bf16", setUp: 30 }).map(([, each]) => each);
    expect(seconds).toEqual([4, 4, 4, 4, 4, 4]);
  });

  test("ends when nothing can run, even in an endless run", () => {
    const endless = plan({ workloads: named("gemm-fp32"), durationSeconds: null });
    expect(follow(endless, { unsupported: "gemm-fp32" })).toEqual([]);
  });

  test("runs every step however short the run", () => {
    expect(follow(plan({ workloads: three, durationSeconds: 0.01 }), { setUp: 5 })).toHaveLength(3);
  });

  test("ends a long run on time, but for the first round's set-up", () => {
    const steps = follow(plan({ workloads: three, durationSeconds: 8 * 3600 }), { setUp: 1 });
    expect(steps.reduce((sum, [, seconds]) => sum + seconds + 1, 0)).toBeCloseTo(8 * 3600 + 3);
  });

  test("loops an endless run", () => {
    const endless = plan({ workloads: three, durationSeconds: null });
    expect(follow(endless, { limit: 1000 }).at(-1)).toEqual(["gemm-fp32", 20]);
  });
});

describe("the judge", () => {
  const steps = planOf().steps.map((step, index) => ({ ...step, standIn: index === 1 }));
  const skipFirst = (script: Script) =>
    script.each((uuid) => ({ type: "step-skipped", uuid, step: 0, reason: "unsupported", message: "No." }));

  test("asks for a stand-in's work only when its step was skipped", () => {
    expect(new Script({ steps }).step(0, 10).end().report.verdict).toBe("pass");
    expect(skipFirst(new Script({ steps })).step(1, 10).end().report.verdict).toBe("pass");
    const unchecked = skipFirst(new Script({ steps })).begin(1).load(10).finishStep({ covered: false }).end();
    expect(unchecked.report.cards[0]?.untested).toMatchObject([{ reason: "unchecked" }]);
  });

  test("does not take a benchmark's passed-over steps for a disturbance", () => {
    const script = new Script({ mode: "bench", rounds: 1, durationSeconds: 100 });
    expect(skipFirst(script).step(1).end().report.verdict).toBe("pass");
  });

  test("gives the statistics of a repeated benchmark, leaving out a run that was cut short", () => {
    const script = new Script({ mode: "bench", rounds: 4 });
    for (const rate of [100, 130, 100]) script.step(0, 1, { rate });
    const [result] =
      script.begin(0).load(1, { rate: 1 }).finishStep({ completed: false }).report.cards[0]?.results ?? [];
    const closeTo = (value: number) => expect.closeTo(value);
    expect(result?.repeated).toEqual({
      rates: [100, 130, 100].map((rate) => closeTo(rate)),
      mean: closeTo(110),
      median: closeTo(100),
      deviation: closeTo(17.32),
      spread: closeTo(0.3),
    });
    expect(result?.secondsPerRepeat).toBeCloseTo(10.24);
  });
});

test("a sweep ends after a problem that takes long, and the next sweep begins afresh", () => {
  const limit = new SweepLimit();
  const point = (workload: string, sweepPoint: number) => ({
    workload,
    variant: "",
    seconds: 1,
    required: false,
    sweepPoint,
  });
  const measure = (seconds: number) => {
    const figures = { implementation: "js", unit: "flop/s", amountPerRepeat: 10, memoryBytes: 0 } as const;
    limit.begin({ workload: "a", variant: "", problem: "8", ...figures });
    limit.observe({
      type: "sample",
      uuid: "",
      warmUp: false,
      amount: 20,
      seconds,
      wallSeconds: 9,
      checks: 1,
      errors: 0,
    });
  };
  measure(0.2);
  expect(limit.refusal(point("a", 1))).toBeUndefined();
  measure(3);
  expect(limit.refusal(point("a", 2))).toBe("The sweep ends at 8, which takes 1.5 s.");
  expect([point("a", 0), point("b", 1)].map((step) => limit.refusal(step))).toEqual([undefined, undefined]);
});

import { type Plan, UsageError, workName } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { makePlan, type PlanOptions, workloads } from "../src/index.ts";
import { Schedule } from "../src/run/schedule.ts";

const plan = (options: Partial<PlanOptions> = {}) => makePlan({ mode: "burn", cards: [], ...options });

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

describe("a plan", () => {
  test("is a minute of optional steps by default", () => {
    const { durationSeconds, steps } = plan();
    expect(durationSeconds).toBe(60);
    expect(steps.map(workName)).toEqual(["gemm-fp32", "gemm-bf16", "memory-global:copy"]);
    expect(steps.every(({ seconds, required }) => seconds === 20 && !required)).toBe(true);
  });

  test("requires named work, and runs each variant once", () => {
    const { steps } = plan({ workloads: ["memory-global:copy", " Memory-Global"] });
    expect(steps.map(({ variant }) => variant)).toEqual(["copy", "read", "write"]);
    expect(steps.every(({ required }) => required)).toBe(true);
  });

  test("benchmarks everything, each step in one piece", () => {
    const count = workloads.flatMap(({ variants }) => variants).length;
    expect(plan({ mode: "bench" })).toMatchObject({ durationSeconds: 4 * count, steps: { length: count } });
    expect(follow(plan({ mode: "bench", workloads: ["gemm-fp32"], durationSeconds: 90 }))).toEqual([["gemm-fp32", 90]]);
  });

  test.each([
    { workloads: ["gemm-fp33"] },
    { workloads: ["memory-global:move"] },
    { workloads: ["gemm-fp32"], problem: "big" },
    { problem: "64x64x64" },
  ])("refuses %j", (options) => {
    expect(() => plan(options)).toThrow(UsageError);
  });
});

describe("a schedule", () => {
  test("gives an unsupported step's time to the others", () => {
    expect(follow(plan(), { unsupported: "gemm-fp32" })).toEqual([
      ["gemm-bf16", 30],
      ["memory-global", 30],
    ]);
    expect(follow(plan(), { unsupported: "memory-global" }).map(([, seconds]) => seconds)).toEqual([20, 20, 10, 10]);
  });

  test("ends when nothing can run, even in an endless run", () => {
    expect(follow(plan({ workloads: ["gemm-fp32"], durationSeconds: null }), { unsupported: "gemm-fp32" })).toEqual([]);
  });

  test("runs every step however short the run", () => {
    expect(follow(plan({ durationSeconds: 0.01 }), { setUp: 5 })).toHaveLength(3);
  });

  test("ends a long run on time, but for the first round's set-up", () => {
    const steps = follow(plan({ durationSeconds: 8 * 3600 }), { setUp: 1 });
    expect(steps.reduce((sum, [, seconds]) => sum + seconds + 1, 0)).toBeCloseTo(8 * 3600 + 3);
  });

  test("loops an endless run", () => {
    expect(follow(plan({ durationSeconds: null }), { limit: 1000 }).at(-1)).toEqual(["gemm-fp32", 20]);
  });
});

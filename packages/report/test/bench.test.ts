import type { Crossover, Result } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { benchLines } from "../src/bench-tables.ts";
import { formatBenchCsv } from "../src/index.ts";
import { painter } from "../src/terminal.ts";
import { cardReport, hostileText, reportOf, result } from "./fixtures.ts";

const text = (...results: Partial<Result>[]) =>
  benchLines(
    results.map((more) => ({ ...result, ...more })),
    painter(false),
  ).join("\n");

const timed = (amountPerRepeat: number, secondsPerRepeat: number) => ({
  amountPerRepeat,
  secondsPerRepeat,
  sustained: amountPerRepeat / secondsPerRepeat,
});

const timing = (mean: number) => ({ mean, deviation: mean / 10 });
const crossover: Crossover = {
  runs: 10,
  setUpSeconds: 0.25,
  rows: [
    { repeats: 1, cpu: timing(0.001), transfer: timing(0.0019), compute: timing(0.0001), speedUp: 0.5 },
    { repeats: 4, cpu: timing(0.004), transfer: timing(0.0019), compute: timing(0.0001), speedUp: 2 },
  ],
  breakEven: 4,
};

test("one GEMM gives its time, operations, rate, share of peak and check", () => {
  const p100 = text({ problem: "20480x15360x10240", ...timed(6_442_450_944_000, 0.704022), shareOfPeak: 0.984 });
  expect(p100).toMatch(/704\.022 ms +9\.151 TFLOP\/s .* 98% .* 412 passed/);
  expect(p100).toContain("gemm-fp32 20480x15360x10240: 6,442,450,944,000 operations in 704.022 ms");
});

test("a check that failed or was not made is never shown as passed", () => {
  expect(text({ errors: 3 })).toMatch(/ 3 FAILED\n/);
  expect(text({ checks: 0 })).toMatch(/ unchecked\n/);
});

test("nbody gives the figures that are published for an RTX 2060", () => {
  expect(text({ workload: "nbody", problem: "640000", ...timed(640_000 ** 2 * 10 * 20, 21.123588) })).toContain(
    "nbody: 640,000 bodies in 21123.588 ms, 193.906 billion pairs/s, 3878.129 GFLOP/s",
  );
});

test("a cache gives bytes a cycle per SM", () => {
  expect(text({ workload: "memory-l1", problem: "32KiB", unit: "B/s", amountPerUnitCycle: 108.31 })).toContain(
    "memory-l1 32KiB: 108.3 bytes a cycle per SM",
  );
});

test("repeats give mean, median and spread", () => {
  const repeated = { rates: [1e12, 1e12, 1.3e12], mean: 1.1e12, median: 1e12, deviation: 1.732e11, spread: 0.3 };
  expect(text({ repeated })).toMatch(/ 3 +1\.100 TFLOP\/s +1\.000 TFLOP\/s +173\.2 GFLOP\/s +30\.00%/);
});

test("crossover gives its table and both break-even points", () => {
  expect(text({ workload: "crossover", crossover }).split("\n\n").at(-1)).toMatchInlineSnapshot(`
    "crossover: one CPU thread, against the card; mean and deviation of 10 runs
    Repeats               CPU          Transfer           Compute  Speed-up
          1  1.000 ± 0.100 ms  1.900 ± 0.190 ms  0.100 ± 0.010 ms     0.50x
          4  4.000 ± 0.400 ms  1.900 ± 0.190 ms  0.100 ± 0.010 ms     2.00x
    Break-even: at 4 repeats. With 250.000 ms of set-up: not within 4 repeats.
    "
  `);
});

async function csvRows(cards: Parameters<typeof reportOf>[0]) {
  const [header = [], ...rows] = (await formatBenchCsv(reportOf(cards)))
    .trimEnd()
    .split("\n")
    .map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(row.map((cell, index) => [header[index], cell])));
}

test("CSV has a row for each result, crossover count, step not run and idle card", async () => {
  const card = cardReport(0, { results: [result, { ...result, workload: "crossover", crossover }] });
  card.coverage.skipped = [{ workload: "gemm-fp8", variant: "", message: "Too old." }];
  const busy = cardReport(1, { verdict: "untested", results: [], untested: [{ reason: "busy", message: "Busy." }] });
  expect(await csvRows([card, busy])).toMatchObject([
    { uuid: "GPU-0", sustained: "51700000000000", power_watts: "697", outcome: "passed", mean: "" },
    { workload: "crossover", repeats: "1", cpu_seconds: "0.001", speed_up: "0.5" },
    { workload: "crossover", repeats: "4", speed_up: "2" },
    { workload: "gemm-fp8", outcome: "not run", reason: "Too old.", sustained: "" },
    { uuid: "GPU-1", verdict: "untested", outcome: "not run", reason: "Busy." },
  ]);
});

test.each([
  ["=1+1", "'=1+1"],
  ["\t @SUM(A1)", "'@SUM(A1)"],
  ["a;=1", '"a;=1"'],
  ['a "b"', '"a ""b"""'],
  [hostileText, "ABC DE"],
])("in CSV, the model %j stays text", async (model, cell) => {
  expect((await csvRows([cardReport(0, { model })]))[0]?.model).toBe(cell);
});

import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { formatRate, formatTime } from "../src/figures.ts";
import { formatReport, formatTable, plainText } from "../src/index.ts";
import { cardReport, hostileText, reportOf, result, work } from "./fixtures.ts";

const plain = { color: false };

test("a run's report gives each card's figures, reasons and coverage, and the verdict last", () => {
  const wrong = cardReport(1, {
    verdict: "fail",
    findings: [{ kind: "wrong-results", severity: "fail", message: "3 checks failed." }],
    results: [{ ...result, errors: 3 }],
  });
  wrong.coverage.skipped = [{ workload: "gemm-bf16", variant: "", message: "it needs the cuda backend" }];
  const busy = cardReport(2, {
    verdict: "untested",
    untested: [{ reason: "busy", message: "It is busy.", advice: "Use --force." }],
    results: [],
  });
  busy.coverage.loadSeconds = 0;
  const report = reportOf([cardReport(0), wrong, busy], { verdict: "fail" });
  expect(formatReport(report, plain)).toMatchInlineSnapshot(`
    "GPU 0  NVIDIA H100 80GB HBM3  PASS  0000:10:00.0  GPU-0
      Workload   By          Sustained  Of peak     Clock  Power  Checks  Errors
      gemm-fp32  cublas  51.70 TFLOP/s      77%  1965 MHz  697 W     412       0
      Loaded for 1:00. Memory tested: 70.0 GiB of 80.0 GiB. Peaked at 71 C and 699 W (limit 700 W).
      Speed compared with: like cards, the floor for its design.

    GPU 1  NVIDIA H100 80GB HBM3  FAIL  0000:11:00.0  GPU-1
      wrong-results: 3 checks failed.
      Workload   By          Sustained  Of peak     Clock  Power  Checks  Errors
      gemm-fp32  cublas  51.70 TFLOP/s      77%  1965 MHz  697 W     412       3
      Loaded for 1:00. Memory tested: 70.0 GiB of 80.0 GiB. Peaked at 71 C and 699 W (limit 700 W).
      Speed compared with: like cards, the floor for its design.
      Not run (gemm-bf16): it needs the cuda backend

    GPU 2  NVIDIA H100 80GB HBM3  UNTESTED  0000:12:00.0  GPU-2
      untested: It is busy.
        Use --force.
      Speed compared with: like cards, the floor for its design.

    Verdict: FAIL (cards: 1 fail, 1 untested, 1 pass)"
  `);
  const colored = formatReport(report, { color: true });
  expect(colored).toContain("\x1b[31mFAIL");
  expect(stripVTControlCharacters(colored)).toBe(formatReport(report, plain));
});

test("a benchmark's table has more figures, and no column for a figure that is unknown", () => {
  const bare = { ...work, mode: "bench", sustained: 2.5e9, seconds: 4, checks: 9, errors: 0 } as const;
  const cards = [cardReport(0), cardReport(1, { kind: "cpu", model: "Xeon", results: [bare] })];
  const titles = formatReport(reportOf(cards, { mode: "bench" }), plain)
    .split("\n")
    .filter((line) => line.includes("Workload"));
  expect(titles.map((line) => line.trim().split(/ {2,}/).join())).toEqual([
    "Workload,By,Problem,Sustained,Burst,Of peak,At clock,Clock,Power,Checks",
    "Workload,By,Problem,Sustained,Checks",
  ]);
});

test("a run without cards gives its reasons", () => {
  const report = reportOf([], {
    verdict: "untested",
    untested: [{ reason: "no-cards", message: "No GPU.", advice: "Fit one." }],
  });
  expect(formatReport(report, plain)).toBe("untested: No GPU.\n  Fit one.\nVerdict: UNTESTED");
});

test("a driver's text stays text", () => {
  expect(plainText(hostileText)).toBe("ABC DE");
  const card = cardReport(0, {
    model: hostileText,
    uuid: hostileText,
    findings: [{ kind: "lost", severity: "fail", message: hostileText }],
    untested: [{ reason: "crashed", message: hostileText, advice: hostileText }],
    results: [{ ...result, problem: hostileText }],
  });
  card.coverage.notes = [hostileText];
  const text = formatReport(reportOf([card], { mode: "bench", notes: [hostileText] }), plain);
  expect(text.match(/ABC DE/g)).toHaveLength(9);
  expect(formatTable([[hostileText, "x"], ["a", "y"], ["short"]])).toBe("ABC DE  x\na       y\nshort");
});

test("figures read as data sheets give them", () => {
  expect([683e12, 1509e12, 9.15e9, 0].map((rate) => formatRate(rate, "flop/s"))).toEqual([
    "683.0 TFLOP/s",
    "1509 TFLOP/s",
    "9.150 GFLOP/s",
    "0.000 FLOP/s",
  ]);
  expect(formatRate(3020e9, "B/s")).toBe("3020 GB/s");
  expect([0, 59.7, 3600, 90061].map(formatTime)).toEqual(["0:00", "1:00", "1:00:00", "25:01:01"]);
});

test("on a terminal, sentences break between words", () => {
  const findings = [{ kind: "slow", severity: "warn", message: "Slower than its peers. ".repeat(6).trim() } as const];
  const report = reportOf([{ ...cardReport(0), findings, results: [] }]);
  const words = (text: string) => text.split(/\s+/);
  const narrow = formatReport(report, { color: false, columns: 60 });
  expect(narrow.split("\n").filter((line) => line.length > 60)).toEqual([]);
  expect(words(narrow)).toEqual(words(formatReport(report, plain)));
});

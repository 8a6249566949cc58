import { stripVTControlCharacters } from "node:util";
import { ruleOf } from "@burnwatch/verdict";
import { expect, test } from "vitest";
import { formatRate, formatTime } from "../src/figures.ts";
import { formatReport, formatTable, plainText } from "../src/index.ts";
import { cardReport, checklistWith, hostileText, reportOf, result, work } from "./fixtures.ts";

const plain = { color: false };

test("a run's report gives each card's checklist, what to do and its rates, the gravest and the verdict last", () => {
  const wrong = cardReport(0, {
    verdict: "fail",
    checklist: checklistWith({ results: { state: "fail", got: "1 step, 3 of 412 checks wrong" } }),
    findings: [{ kind: "wrong-results", severity: "fail", message: "3 checks failed." }],
    results: [{ ...result, errors: 3 }],
  });
  wrong.coverage.skipped = [{ workload: "gemm-bf16", variant: "", message: "it needs the cuda backend" }];
  const busy = cardReport(2, {
    verdict: "untested",
    checklist: checklistWith({ results: { state: "unchecked", got: "0 steps" } }).slice(0, 2),
    untested: [{ reason: "busy", message: "It is busy.", advice: "Use --force." }],
    results: [],
  });
  const sound = cardReport(1, { checklist: checklistWith({ memory: { notCovered: ["ECC errors"] } }) });
  const report = reportOf([wrong, sound, busy], { verdict: "fail" });
  // The advice is the rule's own, and is tested apart.
  expect(
    formatReport(report, plain).replace(ruleOf({ kind: "wrong-results" })?.advice ?? "", "ADVICE"),
  ).toMatchInlineSnapshot(`
    "GPU 1  NVIDIA H100 80GB HBM3  PASS
      0000:11:00.0  GPU-1
                      Expected                   Got
      identity  pass  132 SMs, 80 GB             132 SMs, 79.2 GiB
      results   pass  every step run,            1 step, 0 of 412 checks wrong
                      every check right
      speed     pass  within 5.0% of its peers   99.6% on gemm-fp32
      memory    pass  a whole memory test,       70.0 GiB of 80.0 GiB tested,
                      no uncorrectable error     2 remapped rows
                                                 not covered: ECC errors
      cooling   pass  under its limits,          at most 71 C core
                      with no work lost to heat
      power     pass  a limit of 700 W           a limit of 700 W, a mean of 650 W
      links     pass  PCIe 5 x16                 PCIe 5 x16
      driver    pass  no XID, crash or hang      no XID

      Next: No fault showed in 1:00 of load. \`burnwatch run --profile standard\` takes 15 minutes, and tests lasting heat, every number format, the caches and power swings.

      Workload   By          Sustained  Of peak     Clock  Power
      gemm-fp32  cublas  51.70 TFLOP/s      77%  1965 MHz  697 W

    GPU 2  NVIDIA H100 80GB HBM3  UNTESTED
      0000:12:00.0  GPU-2
                           Expected                           Got
      identity  pass       132 SMs, 80 GB                     132 SMs, 79.2 GiB
      results   UNCHECKED  every step run, every check right  0 steps

      untested: It is busy.
      Next: Use --force.

    GPU 0  NVIDIA H100 80GB HBM3  FAIL
      0000:10:00.0  GPU-0
                      Expected                   Got
      identity  pass  132 SMs, 80 GB             132 SMs, 79.2 GiB
      results   FAIL  every step run,            1 step, 3 of 412 checks wrong
                      every check right
      speed     pass  within 5.0% of its peers   99.6% on gemm-fp32
      memory    pass  a whole memory test,       70.0 GiB of 80.0 GiB tested,
                      no uncorrectable error     2 remapped rows
      cooling   pass  under its limits,          at most 71 C core
                      with no work lost to heat
      power     pass  a limit of 700 W           a limit of 700 W, a mean of 650 W
      links     pass  PCIe 5 x16                 PCIe 5 x16
      driver    pass  no XID, crash or hang      no XID

      wrong-results: 3 checks failed.
      Next: ADVICE

      Workload   By          Sustained  Of peak     Clock  Power  Errors
      gemm-fp32  cublas  51.70 TFLOP/s      77%  1965 MHz  697 W       3
      Not run (gemm-bf16): it needs the cuda backend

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
    verdict: "fail",
    checklist: checklistWith({ links: { expected: hostileText, got: hostileText, notCovered: [hostileText] } }),
    findings: [{ kind: "lost", severity: "fail", message: hostileText }],
    untested: [{ reason: "crashed", message: hostileText, advice: hostileText }],
    results: [{ ...result, problem: hostileText }],
  });
  card.coverage.notes = [hostileText];
  const text = formatReport(reportOf([card], { mode: "bench", notes: [hostileText] }), plain);
  expect(text.match(/ABC DE/g)).toHaveLength(13);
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
  const report = reportOf([{ ...cardReport(0), findings, checklist: [], results: [] }]);
  const words = (text: string) => text.split(/\s+/);
  const narrow = formatReport(report, { color: false, columns: 60 });
  expect(narrow.split("\n").filter((line) => line.length > 60)).toEqual([]);
  expect(words(narrow)).toEqual(words(formatReport(report, plain)));
});

test("the advice after a pass counts the load of multi-GPU jobs", () => {
  const card = cardReport(0);
  card.coverage = { ...card.coverage, loadSeconds: 2, multiGpuSeconds: 5 };
  expect(formatReport(reportOf([card]), plain)).toContain("No fault showed in 0:07 of load.");
});

import type { FleetVerdict, Result } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { benchLines } from "../src/bench-tables.ts";
import { formatComparison } from "../src/compare/format-comparison.ts";
import { rank } from "../src/compare/rank.ts";
import { formatBenchCsv } from "../src/index.ts";
import { painter } from "../src/terminal.ts";
import { cardReport, reportOf, result } from "./fixtures.ts";

const trained = (variant: string, sustained: number, more: Partial<Result> = {}): Result => ({
  ...result,
  ...{ workload: "train-resnet50", variant, problem: "32", implementation: "cudnn", unit: "image/s" },
  ...{ sustained, powerWatts: 500, memoryBytes: 3 * 2 ** 30, ...more },
});

const results = [trained("fp32", 1000), trained("fp16", 4500, { memoryBytes: 1.5 * 2 ** 30 })];

test("a benchmark gives images a second, the ratio to FP32, memory and images a joule", () => {
  const text = benchLines(results, painter(false)).join("\n");
  expect(text).toMatch(/train-resnet50 +fp32 +32 +1000 images\/s +3\.0 GiB +2\.000 images\/J\n/);
  expect(text).toMatch(/train-resnet50 +fp16 +32 +4500 images\/s +4\.50x +1\.5 GiB +9\.000 images\/J\n/);
});

test.each([{ problem: "16" }, { implementation: "wgsl" }, { workload: "train-vgg16" }] as const)(
  "there is no ratio to FP32 with another %j",
  (other) => {
    const text = benchLines([trained("fp32", 1000, other), trained("fp16", 4500)], painter(false)).join("\n");
    expect(text).not.toContain("Over FP32");
  },
);

test("the CSV has them in base units", async () => {
  const [titles = [], , row = []] = (await formatBenchCsv(reportOf([cardReport(0, { results })])))
    .split(/\r?\n/)
    .map((line) => line.split(","));
  const cells = ["unit", "sustained", "over_fp32", "memory_bytes", "per_joule"].map(
    (title) => row[titles.indexOf(title)],
  );
  expect(cells).toEqual(["image/s", "4500", "4.5", String(1.5 * 2 ** 30), "9"]);
});

test("compare has them for each card and for the median card", () => {
  const cards = [4000, 5000].map((rate, gpu) =>
    cardReport(gpu, { results: [trained("fp32", 1000), trained("fp16", rate)] }),
  );
  const run = { directory: "runs/a", host: "node", report: reportOf(cards) };
  const fleet: FleetVerdict = {
    verdict: "pass",
    runs: [run],
    hostProblems: [],
    cards: cards.map((card) => ({
      run,
      card,
      earlier: [],
      verdict: "pass",
      action: "keep",
      reason: "",
      cleared: [],
      hasLeft: false,
    })),
  };
  const text = formatComparison(rank(fleet, { rankBy: "train-resnet50:fp16" }), { color: false, rankings: true });
  expect(text).toMatch(/node GPU 1 .* 5000 images\/s +100\.0% +10\.00 images\/J +5\.00x +3\.0 GiB/);
  expect(text).toMatch(/train-resnet50:fp16 .* cudnn +2 +4500 images\/s .* 4\.50x +3\.0 GiB/);
});

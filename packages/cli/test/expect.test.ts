import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Card, UsageError } from "@burnwatch/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gpu, snapshotOf } from "../../../test-support/script.ts";
import { readExpectationsFile } from "../src/expectations-file.ts";
import { hostAsExpected } from "../src/host-as-expected.ts";
import { burnwatch, root, scratch } from "./command.ts";
import { runWithOnly } from "./format-1.ts";
import { reportIn } from "./hosts.ts";

const fileOf = (content: string) => join(scratch({ "order.yaml": content }), "order.yaml");
const read = (content: string) => readExpectationsFile(fileOf(content));
const example =
  /```yaml\n(model:.*?)```/s.exec(readFileSync(join(root, "docs/reference/commands.md"), "utf8"))?.[1] ?? "";

test("the manual's example states everything", async () => {
  expect(await read(example)).toEqual({
    models: ["H100 SXM"],
    count: 8,
    serials: ["1650000000001", "1650000000002"],
    eccEnabled: true,
    drivers: ["580"],
    vbioses: ["96.00.74.00.01"],
    powerLimitWatts: 700,
    coreClockHertz: 1980e6,
    memoryClockHertz: 2619e6,
    pcieGeneration: 5,
    pcieWidth: 16,
    nvlinks: 18,
    rates: [
      { work: "gemm-bf16", rate: 650e12, unit: "flop/s" },
      { work: "memory-global:copy", rate: 2800e9, unit: "B/s" },
    ],
  });
});

test.each([
  ["\ufeffPower_Limit: 0,7 kW\r\nECC: Enabled\r\n", { powerLimitWatts: 700, eccEnabled: true }],
  ["core clock: 1,980MHz\nmemory-clock: 2.619 GHz", { coreClockHertz: 1980e6, memoryClockHertz: 2619e6 }],
  ["pcie-generation: Gen5\npcie-width: x16", { pcieGeneration: 5, pcieWidth: 16 }],
  ["driver: 580.10\nserials:\n  - 0012\n  - '13'", { drivers: ["580.10"], serials: ["0012", "13"] }],
  ["rates:\n  - GEMM-FP32: 51,5 TFLOPS", { rates: [{ work: "gemm-fp32", rate: 51.5e12, unit: "flop/s" }] }],
])("%j is read as it was meant", async (content, expectations) => {
  expect(await read(content)).toEqual(expectations);
});

test.each([
  ["# soon\n", "expects nothing"],
  ["count: 8\nserial: 12", 'line 2: unknown key "serial". Did you mean serials?'],
  ["count: 8\nCount: 4", "line 2: count is given twice"],
  ["serials: 1.65E+12", "a spreadsheet has rounded"],
  ["power-limit: 700000", "is not a power"],
  ["rates:\n  gemm-fp32: 70", 'line 2: gemm-fp32: "70" is not a rate with its unit'],
  ["rates:\n  gemm-fp32: 70 GB/s", "such as 650 TFLOP/s"],
  ["rates:\n  gem-fp32: 70 TFLOP/s", "Did you mean gemm-fp32?"],
])("%j is refused", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("any damage to a file gives values or one line", async () => {
  const put = fc.oneof(fc.stringMatching(/^[-:,?*&!|>"'[\]{}#\n ]{0,3}$/), fc.string({ unit: "binary" }));
  const property = fc.asyncProperty(fc.nat(example.length), fc.nat(9), put, (from, length, text) =>
    read(example.slice(0, from) + text + example.slice(from + length)).then(
      () => true,
      (error) => error instanceof UsageError && !error.message.includes("\n"),
    ),
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a host's own file leaves out what its cards do not share, or no file can state", async () => {
  const cards: Card[] = [gpu(0, { serial: "12", driver: "Mesa 25.0", vbios: "1.2" }), gpu(1, { driver: "Mesa 25.0" })];
  const file = hostAsExpected(cards, 2, snapshotOf(cards, { powerLimitWatts: 310 }));
  expect(await read(file)).toEqual({ models: ["Test Card"], count: 2, powerLimitWatts: 310 });
});

test("`report` and `compare` hold a real H100's recording to a file, and report.json stays the run's own", async () => {
  const run = runWithOnly("h100", "recording.jsonl");
  const order = "model: H100 SXM\ncount: 1\npower-limit: 700\ncore-clock: 1980\npcie-generation: 5\npcie-width: 16\n";
  const met = ["--expect", fileOf(`${order}rates:\n  gemm-bf16: 650 TFLOP/s`), "--json"];
  const short = ["--expect", fileOf(`${order}rates:\n  gemm-bf16: 750 TFLOP/s`), "--json"];
  const failed = await burnwatch(["report", run, ...short]);
  const rows = reportIn(failed.stdout).cards[0]?.checklist.filter(({ state }) => state === "fail");
  expect([failed.status, rows]).toMatchObject([1, [{ item: "speed" }]]);
  const others = [
    ["report", run, ...met],
    ["compare", run, ...met],
    ["compare", run, ...short],
    ["compare", run],
  ];
  const finished = await Promise.all(others.map((args) => burnwatch(args)));
  expect(finished.map(({ status }) => status)).toEqual([0, 0, 1, 0]);
});

import { stripVTControlCharacters } from "node:util";
import type { Card, Plan, StreamEvent } from "@burnwatch/contract";
import { beforeEach, expect, test, vi } from "vitest";
import { createProgressView } from "../src/index.ts";
import { card, cardReport, hostileText, planOf, reportOf, work } from "./fixtures.ts";

beforeEach(() => void vi.stubEnv("TERM", "xterm"));

/** A view of loaded cards on a stream that keeps what a screen would show. */
function watch(
  cards: Card[],
  terminal?: { columns: number; rows: number },
  duration?: number | null,
  more?: Partial<Plan>,
) {
  const lines: string[] = [];
  let raw = "";
  function write(text: string) {
    raw += text;
    const rewound = Number(/^\r.\[(\d+)A/.exec(text)?.[1] ?? 0);
    lines.splice(
      lines.length - rewound,
      rewound,
      ...stripVTControlCharacters(text).replace("\r", "").split("\n").slice(0, -1),
    );
  }
  const stream = { isTTY: terminal !== undefined, hasColors: () => true, ...terminal, write };
  const view = createProgressView(stream as unknown as NodeJS.WriteStream);
  let t = 0;
  const send = (event: object) => view.onEvent({ seq: 0, t, ...event } as StreamEvent);
  function load(seconds: number, errorsOn?: Card) {
    const readings = { clockHertz: { core: 1965e6 }, temperatureCelsius: { core: 71 }, powerWatts: 697 };
    for (let second = 0; second < seconds; second++) {
      for (const each of cards) {
        send({
          type: "sample",
          uuid: each.uuid,
          amount: 51.7e12,
          seconds: 1,
          wallSeconds: 1,
          errors: Number(each === errorsOn),
        });
      }
      t++;
      send({ type: "sensors", cards: cards.map((identity) => ({ identity, readings })), host: {} });
    }
  }
  send({ type: "header", plan: { ...planOf(cards, duration), ...more } });
  for (const { uuid } of cards) send({ type: "work-started", uuid, work, elapsedSeconds: 0 });
  return { view, lines, send, load, raw: () => raw };
}

const eight = Array.from({ length: 8 }, (_, index) => card(index));

test("a terminal shows progress and each card's state in one frame, and is cleared at the end", () => {
  const { view, lines, load } = watch([card(0), card(1)], { columns: 120, rows: 40 });
  load(15);
  expect(lines).toMatchInlineSnapshot(`
    [
      "██████████░░░░░░░░░░░░░░░░░░░░░░░░░░░░░░  0:15 of 1:00",
      "Card   Model                  Workload             Rate     Clock  Temp  Power  Errors",
      "GPU 0  NVIDIA H100 80GB HBM3  gemm-fp32   51.70 TFLOP/s  1965 MHz  71 C  697 W       0",
      "GPU 1  NVIDIA H100 80GB HBM3  gemm-fp32   51.70 TFLOP/s  1965 MHz  71 C  697 W       0",
    ]
  `);
  view.close();
  expect(lines).toEqual([]);
});

test("the frame fits any terminal, and shows a troubled card first", () => {
  for (const columns of [10, 30, 50, 60, 80, 100]) {
    for (const rows of [6, 24]) {
      const { lines, load } = watch(eight, { columns, rows });
      load(3, eight[7]);
      expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(columns);
      expect(lines.length).toBeLessThan(rows);
      expect(lines.join("\n")).toContain("GPU 7");
    }
  }
});

test("a finding is told once, and stays", () => {
  const { view, lines, send, load } = watch([card(0)], { columns: 80, rows: 24 });
  for (const message of ["1 check failed.", "2 checks failed."]) {
    const findings = [{ kind: "wrong-results", severity: "fail", message } as const];
    send({ type: "judgement", final: false, report: reportOf([cardReport(0, { findings })]) });
    load(1);
  }
  view.close();
  expect(lines).toEqual(["GPU 0  wrong-results: 1 check failed."]);
});

test("two rules that share a kind are each told", () => {
  const { view, lines, send } = watch([card(0)], { columns: 80, rows: 24 });
  const found = (rule: string) => ({ kind: "restricted", severity: "warn", rule, message: `${rule}.` }) as const;
  for (const findings of [[found("PowerLimit")], [found("PowerLimit"), found("Clock")]])
    send({ type: "judgement", final: false, report: reportOf([cardReport(0, { findings })]) });
  view.close();
  expect(lines).toEqual(["GPU 0  restricted: PowerLimit.", "GPU 0  restricted: Clock."]);
});

test("a log gets plain lines, fewer as the run grows old", () => {
  const { lines, load, raw } = watch([card(0, { model: hostileText })], undefined, null);
  load(3600);
  expect(lines.slice(0, 2)).toEqual([
    "[0:00] GPU 0  ABC DE: gemm-fp32",
    "[0:05] GPU 0  gemm-fp32  51.70 TFLOP/s  1965 MHz  71 C  697 W  errors 0",
  ]);
  expect(lines.length).toBeLessThan(100);
  expect(raw()).not.toContain("\x1b");
});

test("a log's first line names the multi-GPU work too", () => {
  const joint = [{ workload: "full-load", variant: "", seconds: 5, required: true, cards: [card(0).uuid] }];
  expect(watch([card(0)], undefined, null, { joint }).lines[0]).toMatch(/: full-load, gemm-fp32$/);
});

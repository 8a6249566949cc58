import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Card, CardReadings, CardReport, Report, SensedCard } from "@burnwatch/contract";
import { describe, expect, test, vi } from "vitest";
import { isRunning, scratch } from "../../runner/test/support/whole-run.ts";
import { OtherUserWatch, obstacleOn } from "../src/probing/other-users.ts";
import { outcomeOf, readRecord, recordAfter, saveRecord } from "../src/probing/records.ts";
import { ProbeSchedule } from "../src/probing/schedule.ts";
import { askVeto } from "../src/probing/veto.ts";

const card: Card = { uuid: "GPU-0", model: "GPU", vendor: "nvidia", gpu: 0, kind: "gpu" };
const mebibyte = 2 ** 20;
const sensed = (readings: CardReadings, changes: Partial<SensedCard> = {}): SensedCard => ({
  identity: card,
  state: "up",
  sources: ["nvml"],
  readings: { computeProcesses: [], ...readings },
  ...changes,
});

test.each([
  [undefined, sensed({ utilizationRatio: { core: 0.02 } })],
  ["busy", sensed({ utilizationRatio: { core: 0.4 } })],
  ["unseen", sensed({}, { sources: ["nvidia-smi"] })],
  ["unavailable", sensed({}, { state: "asleep" })],
  ["unavailable", sensed({ migEnabled: true })],
  ["unavailable", sensed({ recoveryAction: "reset" })],
])("the obstacle to a probe is %s (%#)", (reason, state) => {
  expect(obstacleOn(state, {})?.reason).toBe(reason);
});

describe("the watch for other users", () => {
  /** The card's used memory, and that of each listed process, in MiB. */
  const using = (used: number, ...listed: (number | undefined)[]) =>
    sensed({
      memoryBytes: { used: used * mebibyte },
      computeProcesses: listed.map((size) => ({ pid: 1, memoryBytes: size && size * mebibyte })),
    });

  test.each([
    ["stays for our own worker", [using(1209, 700), using(1309, 800), using(1309, 800)], undefined],
    ["stays for one odd reading", [using(1209, 700), using(1500, 700), using(1209, 700)], undefined],
    ["leaves for a second process, even under the same id", [using(1209, 700, 5)], "disturbed"],
    ["leaves for memory that nobody listed holds", [using(1700, 700), using(1700, 700)], "disturbed"],
    [
      "leaves for growth where processes show no memory",
      [1200, 1700, 1700].map((used) => using(used, undefined)),
      "disturbed",
    ],
    ["leaves when our own worker is not listed", [using(1209)], "unseen"],
    ["leaves when the card stops answering", [sensed({}, { state: "stale" })], "unseen"],
  ])("on a desktop's card, %s", (_, readings, reason) => {
    const watch = new OtherUserWatch(using(500), 0);
    expect(watch.sensed(using(900), 1)).toBeUndefined();
    watch.loadBegan(2);
    const reasons = readings.map((each) => watch.sensed(each, 4)?.reason);
    expect(reasons).toEqual([...readings.slice(1).map(() => undefined), reason]);
    expect([watch.tick(5), watch.tick(8)?.reason]).toEqual([undefined, "unseen"]);
  });
});

describe("the schedule", () => {
  test("waits for a minute of idleness, and counts a long job once in five minutes", () => {
    const schedule = new ProbeSchedule(3600, 0);
    for (let now = 0; now < 900; now += 5) schedule.obstructed("busy", now);
    schedule.sensed(true, 900);
    expect([schedule.skips, schedule.isReady(955), schedule.isReady(960)]).toEqual([{ busy: 3 }, false, true]);
    schedule.skipped("vetoed", 960);
    expect([schedule.isReady(1255), schedule.isReady(1260)]).toEqual([false, true]);
  });

  test.each([
    [600, 3000],
    [-86_400, 3600],
  ])("after a restart, a probe of %i s ago is due in %i s", (age, due) => {
    const record = { format: 1, outcome: "ok", at: Date.now() / 1000 - age, errors: 0 } as const;
    expect(new ProbeSchedule(3600, 0, record).dueAt).toBeCloseTo(due, -1);
  });
});

describe("a card's record", () => {
  const work = { workload: "gemm-fp32", variant: "", problem: "1x1x1", implementation: "ptx", unit: "flop/s" };
  const judged = (result: object, findings: object[] = []) =>
    ({
      findings,
      untested: [],
      results: [{ ...work, amountPerRepeat: 2, memoryBytes: 16, speed: "steady", errors: 0, ...result }],
    }) as unknown as CardReport;
  const wrong = judged({ sustained: 9, errors: 3 }, [{ kind: "wrong-results", severity: "fail", message: "" }]);
  const reportOf = (probed: CardReport) => ({ cards: [probed] }) as Report;

  test("takes a fault from a disturbed probe, but no rate", () => {
    expect([outcomeOf(wrong, true), outcomeOf(judged({ sustained: 9 }), true)]).toEqual(["wrong-results", undefined]);
  });

  test.each([
    ["ecc", "fail", "ecc"],
    ["kernel-fault", "fail", "kernel-fault"],
    ["ecc", "warn", "ok"],
    ["kernel-fault", "warn", "ok"],
    ["slow", "fail", "ok"],
  ])("takes the finding %s, as a %s, for the outcome %s", (kind, severity, outcome) => {
    expect(outcomeOf(judged({ sustained: 9 }, [{ kind, severity }]), false)).toBe(outcome);
  });

  test("keeps the last two like rates through a fault and a restart", async () => {
    const first = recordAfter(undefined, "ok", reportOf(judged({ sustained: 50 })), 1);
    const third = recordAfter(
      recordAfter(first, "wrong-results", reportOf(wrong), 2),
      "ok",
      reportOf(judged({ sustained: 40 })),
      3,
    );
    const directory = scratch();
    await saveRecord(directory, card.uuid, third);
    const rates = { last: { sustained: { rate: 40, at: 3 } }, previous: { sustained: { rate: 50, at: 1 } } };
    expect(readRecord(directory, card.uuid)).toMatchObject({
      errors: 3,
      findings: [],
      previousFindings: [{ kind: "wrong-results" }],
      ...rates,
    });
    expect(
      recordAfter(third, "ok", reportOf(judged({ sustained: 45, implementation: "cublas" })), 4).previous,
    ).toBeUndefined();
    writeFileSync(join(directory, "GPU-0.json"), "{");
    expect(() => readRecord(directory, card.uuid)).toThrow("GPU-0.json cannot be read");
  });
});

describe("the veto", () => {
  const never = new AbortController().signal;
  function program(script: string): string {
    const path = join(scratch(), "veto");
    writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return path;
  }

  test("is no shell command, and holds if it cannot be started", async () => {
    expect((await askVeto("true; true", card, never))?.message).toContain("could not be started");
  });

  test("holds at its deadline", async () => {
    expect((await askVeto(program("sleep 60"), card, never, 0.1))?.message).toContain("had not answered");
  });

  test("leaves no process when it is cut off", async () => {
    const path = program('sleep 60 & echo $! > "$0.part"; mv "$0.part" "$0.pid"; wait');
    const stop = new AbortController();
    const asking = askVeto(path, card, stop.signal, 60);
    const pid = await vi.waitFor(() => Number(readFileSync(`${path}.pid`, "utf8")), 60_000);
    stop.abort();
    expect((await asking)?.reason).toBe("vetoed");
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 30_000);
  });
});

import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type RecordedEvent, type Report, UsageError } from "@burnwatch/contract";
import { makePlan, RunFiles, readRecording, replayRecording } from "@burnwatch/runner";
import { detailSeconds, Summarizer } from "@burnwatch/verdict";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { healthy, judge, Script } from "../../../test-support/script.ts";
import { scratch } from "../../runner/test/support/whole-run.ts";
import { t4 } from "../src/models.ts";
import { soundCards, withFault } from "../src/scenarios.ts";
import { realTickSeconds, simulate } from "../src/simulate.ts";
import type { CardSpec } from "../src/simulated-card.ts";
import { findingsOf } from "../src/trial.ts";

describe("a run of 55 minutes, whose troubles begin after its first ten", () => {
  const directory = mkdtempSync(join(tmpdir(), "burnwatch-long-"));
  const events: RecordedEvent[] = [];
  let live: Report;
  const faults = [{}, { lostAt: 700 }, { wrongFrom: 3000 }, { visits: { from: 1500, seconds: 40 } }, { heating: 1.65 }];

  beforeAll(async () => {
    const journal = new RunFiles(directory);
    live = await simulate({
      scenario: (random) => soundCards(faults.length, t4, random).map((card, index) => ({ ...card, ...faults[index] })),
      seed: 1,
      plan: makePlan({ mode: "burn", cards: [], durationSeconds: 3300 }),
      version: "1.2.3",
      journal,
      tickSeconds: 1,
      judgementSeconds: 600,
      pace: (t) => (t % 300 === 0 ? journal.flush() : undefined),
      onEvent: (event) => void (event.type !== "judgement" && events.push(event)),
    }).report;
  });
  afterAll(() => rmSync(directory, { recursive: true }));

  test("replays to the very same report", async () => {
    expect(await replayRecording(directory)).toEqual(live);
  });

  test("is judged from its summary as it would be from every event", () => {
    const full = judge(events);
    expect(live.cards.map(findingsOf)).toEqual(full.cards.map(findingsOf));
    expect(live.cards.map(findingsOf)).toEqual([
      "",
      "lost",
      "wrong-results",
      "shared",
      expect.stringContaining("thermal"),
    ]);
    for (const [index, { results, coverage }] of full.cards.entries()) {
      expect(live.cards[index]?.coverage).toEqual(coverage);
      for (const [step, { checks, errors, sustained = 0 }] of results.entries()) {
        const summarized = live.cards[index]?.results[step];
        expect(summarized).toMatchObject({ checks, errors });
        expect((summarized?.sustained ?? 0) / sustained).toBeCloseTo(1, 1.7);
      }
    }
  });

  test("keeps every mismatch, and in full only the last segments and those in which a card went wrong", async () => {
    const kept: RecordedEvent[] = [];
    for await (const event of readRecording(directory)) kept.push(event);
    const mismatches = (all: RecordedEvent[]) => all.filter(({ type }) => type === "mismatch").map(({ t }) => t);
    expect(mismatches(kept)).toEqual(mismatches(events));
    // A real run would have had more events than this one, which is sampled once a second.
    const late = (all: RecordedEvent[]) => all.filter(({ t }) => t > detailSeconds).length;
    expect(late(kept)).toBeLessThan(late(events) / realTickSeconds / 10);
    expect(readdirSync(directory).filter((name) => name.startsWith("segment"))).toEqual(
      [1, 4, 5].map((number) => `segment-0000${number}.jsonl`),
    );
  });

  test("when cut off gives its last readings, and never a pass", async () => {
    const copy = scratch();
    cpSync(directory, copy, { recursive: true });
    function cutAt(name: string, t: number): void {
      const lines = readFileSync(join(copy, name), "utf8").trim().split("\n");
      writeFileSync(join(copy, name), `${lines.filter((line) => JSON.parse(line).t < t).join("\n")}\n{"type":"sam`);
    }
    const windowEnd = events.findLast(({ type, t }) => type === "mismatch" && t < 3200)?.t ?? 0;
    cutAt("recording.jsonl", windowEnd + 0.1);
    cutAt("segment-00005.jsonl", 3250.1);
    const report = await replayRecording(copy);
    expect(report).toMatchObject({ seconds: 3250, untested: [{ reason: "unfinished" }] });
    expect(report.cards.map(({ verdict }) => verdict)).not.toContain("pass");
  });

  test("with a summarized line missing is damaged", async () => {
    const copy = scratch();
    const lines = readFileSync(join(directory, "recording.jsonl"), "utf8").split("\n");
    lines.splice(
      lines.findIndex((line) => line.includes('"merged"')),
      1,
    );
    writeFileSync(join(copy, "recording.jsonl"), lines.join("\n"));
    expect((await replayRecording(copy)).untested).toMatchObject([{ reason: "damaged" }]);
  });
});

describe("a recording that has reached its limit", () => {
  const limitBytes = 100_000;

  async function record(fault: Partial<CardSpec>, durationSeconds: number) {
    const directory = scratch();
    const live = await simulate({
      scenario: (random) => withFault(soundCards(2, t4, random), 1, fault),
      seed: 1,
      plan: makePlan({ mode: "burn", cards: [], durationSeconds }),
      version: "1.2.3",
      journal: new RunFiles(directory, { limitBytes }),
      tickSeconds: durationSeconds > detailSeconds ? 1 : undefined,
      judgementSeconds: 30,
      onEvent() {},
    }).report;
    const path = join(directory, "recording.jsonl");
    const lines = readFileSync(path, "utf8").trim().split("\n");
    function replayOnly(kept: string[]): Promise<Report> {
      writeFileSync(path, kept.join("\n"));
      return replayRecording(directory);
    }
    return { directory, live, lines, replayOnly };
  }

  test("gains only checkpoints, and replays to the same report, but to no pass once a line is missing", async () => {
    const { live, lines, replayOnly } = await record({}, 120);
    const checkpoints = lines.filter((line) => line.includes('"checkpoint"'));
    expect(lines.filter((line) => !checkpoints.includes(line)).join().length).toBeLessThan(1.1 * limitBytes);
    expect([live.verdict, await replayOnly(lines)]).toEqual(["pass", live]);
    for (let index = lines.indexOf(checkpoints[0] ?? "") - 1; index < lines.length; index++) {
      expect((await replayOnly(lines.toSpliced(index, 1))).verdict).toBe("untested");
      expect((await replayOnly(lines.slice(0, index))).verdict).toBe("untested");
    }
  });

  test("has each finding at once, also when it is cut off in a later segment", async () => {
    const { directory, lines, replayOnly } = await record({ wrongFrom: 620 }, 660);
    const segment = join(directory, "segment-00001.jsonl");
    writeFileSync(segment, readFileSync(segment, "utf8").split("\n").slice(0, -20).join("\n"));
    const report = await replayOnly(lines.filter((line) => JSON.parse(line).t < 630));
    expect(report.cards.map(findingsOf)).toEqual(["", "wrong-results"]);
    expect(report).toMatchObject({ verdict: "fail", untested: [{ reason: "unfinished" }] });
  });
});

function summarize([header, ...rest]: RecordedEvent[]): RecordedEvent[] {
  if (header?.type !== "header") throw new Error("A recording begins with its header.");
  const summarizer = new Summarizer(header);
  return [header, ...rest.flatMap((event) => summarizer.add(event))];
}

test("a reading that counts against a card survives the summary, however brief it is", () => {
  const blips = [
    { remapPending: true },
    { recoveryAction: "reset" },
    { xids: { 48: 1 } },
    { eccErrors: { uncorrectable: 1 } },
  ] as const;
  const usual = { ...healthy, xids: {}, eccErrors: { uncorrectable: 0 } };
  fc.assert(
    fc.property(fc.constantFrom(...blips), fc.integer({ min: 1, max: 280 }), (blip, quarters) => {
      const script = new Script();
      script.t = detailSeconds - 5;
      script.begin(0).load(quarters / 4, { readings: usual });
      script.load(0.25, { readings: { ...usual, ...blip } }).load(40, { readings: usual });
      const report = judge(summarize(script.finishStep().step(1).end().events));
      expect(report.untested).toEqual([]);
      expect(report.cards[0]?.findings).toHaveLength(1);
      expect(report.cards[0]?.findings).toEqual(script.report.cards[0]?.findings);
    }),
    { seed: 1, numRuns: 15 },
  );
});

test("a summary that is cut anywhere, or has a gap, is never a pass", () => {
  const script = new Script();
  script.t = detailSeconds - 5;
  const { events } = script.begin(0).load(100).finishStep().step(1).end();
  const summary = summarize(events);
  expect(summary.length).toBeLessThan((events.length - 1) / 4);
  expect(judge(summary).verdict).toBe("pass");
  for (let index = 1; index < summary.length; index++) {
    for (const length of [1, 2, 5, summary.length]) {
      expect(judge(summary.toSpliced(index, length)).verdict).toBe("untested");
    }
  }
});

describe("reading a recording", () => {
  const lines = new Script()
    .round()
    .end()
    .events.map((event) => JSON.stringify(event));
  function recorded(text: string): string {
    const directory = scratch();
    writeFileSync(join(directory, "recording.jsonl"), text);
    return directory;
  }

  test("takes one that Windows saved, also by the file's own name", async () => {
    const directory = recorded(`\uFEFF${lines.join("\r\n")}\r\n\r\n`);
    expect((await replayRecording(join(directory, "recording.jsonl"))).verdict).toBe("pass");
  });

  test("skips an event type of a later version", async () => {
    const [header = "", ...rest] = lines;
    const shifted = rest.map((line) => line.replace(/"seq":(\d+)/, (_, seq) => `"seq":${Number(seq) + 1}`));
    const directory = recorded([header, '{"type":"novelty","seq":1,"t":0}', ...shifted].join("\n"));
    expect((await replayRecording(directory)).verdict).toBe("pass");
  });

  test("never gives a pass once bytes are missing, from its end or across a line's", async () => {
    const whole = lines.join("\n");
    const place = fc.integer({ min: whole.indexOf("\n") + 1, max: whole.length - 1 });
    const damage = fc.record({ from: place, length: fc.option(fc.nat(2000), { freq: 2 }), zeroed: fc.boolean() });
    const property = fc.asyncProperty(damage, async ({ from, length, zeroed }) => {
      const lineEnd = `${whole}\n`.indexOf("\n", from);
      const to = length === null ? whole.length : lineEnd + 1 + length;
      const text = whole.slice(0, from) + (zeroed ? "\0".repeat(to - from) : "") + whole.slice(to);
      expect((await replayRecording(recorded(text))).verdict).toBe("untested");
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test("stops at a line with no end, as a crash can leave", async () => {
    const directory = recorded(`${lines.slice(0, -1).join("\n")}\n`);
    truncateSync(join(directory, "recording.jsonl"), 2 ** 30);
    expect((await replayRecording(directory)).untested).toMatchObject([{ reason: "unfinished" }]);
  });

  test("stops after 10,000 lines in a row that are no events", async () => {
    const endingAfter = async (count: number) =>
      (await replayRecording(recorded(lines.toSpliced(-1, 0, "x\n".repeat(count - 1)).join("\n")))).verdict;
    expect([await endingAfter(10_000), await endingAfter(10_001)]).toEqual(["pass", "untested"]);
  });

  test("refuses one of over 2 GB, and one that is no file", async () => {
    const directory = recorded(lines.join("\n"));
    const path = join(directory, "recording.jsonl");
    truncateSync(path, 2e9 + 1);
    await expect(replayRecording(directory)).rejects.toThrow("is larger than 2 GB");
    rmSync(path);
    mkdirSync(path);
    await expect(replayRecording(directory)).rejects.toThrow("is not a file");
  });

  test.each([
    ["nothing", ""],
    ["text", "hello\n"],
    ["no header", lines.slice(1).join("\n")],
    ["a later format", lines.join("\n").replace('"format":1', '"format":2')],
  ])("refuses %s", async (_, text) => {
    await expect(replayRecording(recorded(text))).rejects.toThrow(UsageError);
  });

  test("names a directory that has none", async () => {
    await expect(replayRecording(scratch())).rejects.toThrow("has no recording.jsonl");
  });
});

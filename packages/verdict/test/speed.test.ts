import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type CardReadings, defaultThresholds, makeBaseline, type Report, type Work } from "@burnwatch/contract";
import { readHistory, saveHistory } from "@burnwatch/runner";
import { describe, expect, test } from "vitest";
import {
  type Behaviour,
  type BurnOptions,
  burn,
  clockAt,
  findingsIn,
  messageIn,
  notesIn,
} from "../../../test-support/burn.ts";
import { gpu } from "../../../test-support/script.ts";
import { scratch } from "../../runner/test/support/whole-run.ts";

const capped: CardReadings = { powerWatts: 300, throttleActive: { power_cap: true, sw_thermal: false } };
const hot: CardReadings = { temperatureCelsius: { core: 87 }, throttleActive: { power_cap: false, sw_thermal: true } };
const besideThree = (card: Behaviour, peer: Behaviour = {}, options?: BurnOptions) =>
  burn([card, peer, peer, peer], options);

describe("against cards of the same model", () => {
  test("the slow card is named, with its loss split and advice", () => {
    const report = burn([{}, {}, {}, { rate: 94 }]);
    expect(findingsIn(report)).toEqual(["", "", "", "slow warn unexplained"]);
    expect(messageIn(report, 3)).toBe(
      "GPU 3 is 6.0% slower than its 3 peers on gemm-fp32 at the same clock and temperature. " +
        "Move it to another slot and run again; if it stays slow, it is the card.",
    );
    expect(report.cards[3]).toMatchObject({
      findings: [{ loss: { reference: "peers", clockRatio: 0, workPerClockRatio: expect.closeTo(0.06) } }],
      results: [{ speed: "steady", references: { peers: 100 } }],
      coverage: { references: ["peers"] },
    });
  });

  test("of two cards the faster is the reference, and one fast card does not condemn the rest", () => {
    expect(findingsIn(burn([{}, { rate: 89 }]))).toEqual(["", "slow fail unexplained"]);
    expect(findingsIn(besideThree({ rate: 120 }))).toEqual(["", "", "", ""]);
  });

  test.each<[string, Behaviour, Behaviour, string]>([
    ["just under the threshold", { rate: 95.2 }, {}, ""],
    ["7% of clock at the cap", { rate: 93, readings: { ...capped, ...clockAt(930) } }, { readings: capped }, ""],
    [
      "the same, with the clock misread",
      { rate: 93, readings: { ...capped, ...clockAt(958) } },
      { readings: capped },
      "",
    ],
    ["9% so", { rate: 91, readings: { ...capped, ...clockAt(910) } }, { readings: capped }, "slow warn power-limit"],
    ["22% so", { rate: 78, readings: { ...capped, ...clockAt(780) } }, { readings: capped }, "slow warn power-limit"],
    ["26% so", { rate: 74, readings: { ...capped, ...clockAt(740) } }, { readings: capped }, "slow fail power-limit"],
    ["7% of work per clock at the cap", { rate: 93, readings: capped }, { readings: capped }, "slow warn unexplained"],
    [
      "7% of clock at a lower cap",
      { rate: 93, readings: { ...capped, ...clockAt(930), powerLimitWatts: 250 } },
      { readings: capped },
      "slow warn power-limit, restricted warn",
    ],
    [
      "clock at the cap, on a much hotter chip",
      { rate: 90.5, readings: { ...capped, ...clockAt(905), temperatureCelsius: { core: 82 } } },
      { readings: capped },
      "slow warn heat",
    ],
    ["a clock that nothing holds down", { rate: 80, readings: clockAt(800) }, {}, "slow fail clock-setting"],
    [
      "no throttle reasons",
      { rate: 80, readings: { ...clockAt(800), throttleActive: undefined } },
      {},
      "slow fail unknown",
    ],
    ["no sensors", { rate: 94, blind: true }, { blind: true }, "slow warn unknown"],
    ["heat", { rate: 94, readings: { ...hot, ...clockAt(940) } }, {}, "slow warn heat, thermal-throttle warn heat"],
  ])("cause and severity: %s", (_, card, peer, expected) => {
    expect(findingsIn(besideThree(card, peer))).toEqual([expected, "", "", ""]);
  });

  test("bandwidth is split by the memory clock", () => {
    const work: Partial<Work> = { workload: "memory-global", variant: "copy", unit: "B/s" };
    const report = besideThree({ work, rate: 80, readings: { clockHertz: { core: 1e9, memory: 1.6e9 } } }, { work });
    expect(findingsIn(report)[0]).toBe("slow fail clock-setting");
    expect(messageIn(report)).toContain(
      "memory-global:copy: its memory clock is 20.0% lower (1600 MHz against 2000 MHz)",
    );
  });

  test("a module is not to be moved, and unseen neighbours are a doubt", () => {
    const card = { model: "NVIDIA A100-SXM4-80GB" };
    const message = messageIn(besideThree({ card, rate: 94, readings: { computeProcesses: undefined } }, { card }));
    expect(message).toMatch(/could not be seen.*report the module/);
    expect(message).not.toContain("slot");
  });

  test.each<[string, Behaviour]>([
    ["model", { card: { model: "Another Card" } }],
    ["default power limit", { readings: { defaultPowerLimitWatts: 280 } }],
    ["implementation", { work: { implementation: "ptx" } }],
    ["major version", { work: { implementationVersion: "13.0.0" } }],
    ["problem", { work: { problem: "9x9x9" } }],
    ["variant", { work: { variant: "other" } }],
  ])("a card with another %s has no peers, and that is said", (_, difference) => {
    const report = besideThree({ ...difference, rate: 50 });
    expect(findingsIn(report)).toEqual(["", "", "", ""]);
    expect(notesIn(report)).toBe(
      "Speed was not judged: there is no figure for its model, and no peer, earlier run or baseline.",
    );
  });

  test.each<[string, Behaviour, BurnOptions, RegExp]>([
    ["a short measurement", {}, { seconds: 8 }, /takes 4 s of undisturbed load/],
    ["a tiny problem", { work: { amountPerRepeat: 1e-3 } }, {}, /too small/],
    ["a laptop on battery", {}, { host: { onBattery: true } }, /battery/],
    ["a MIG slice", { card: { board: "GPU-9" } }, {}, /speed is not judged/],
    ["a virtual GPU", { card: { model: "NVIDIA A40-24C" } }, {}, /virtual GPU/],
    ["work on which cards of one model may differ", {}, { comparable: false }, /^$/],
    ["unchecked work", {}, { step: { unchecked: true } }, /^$/],
    ["a software adapter", { card: { kind: "software" } }, {}, /software adapter/],
  ])("no speed finding for %s", (_, all, options, note) => {
    const report = besideThree({ ...all, rate: 50 }, all, options);
    expect(findingsIn(report)).toEqual(["", "", "", ""]);
    expect(notesIn(report)).toMatch(note);
  });

  test("an unsteady card whose neighbours cannot be seen warns at most", () => {
    const rate = (best: number) => (t: number) => (t % 2 < 0.6 ? best : 60);
    const readings = { computeProcesses: undefined };
    const disturbed = besideThree({ rate: rate(100), readings });
    expect([findingsIn(disturbed)[0], notesIn(disturbed)]).toEqual([
      "slow warn unexplained",
      expect.stringContaining("unsteady"),
    ]);
    expect(findingsIn(besideThree({ rate: rate(80), readings }))[0]).toBe("slow warn unexplained");
    expect(findingsIn(besideThree({ rate: rate(100) }))[0]).toBe("slow fail unexplained");
  });

  test("the thresholds are the header's", () => {
    const header = { thresholds: { ...defaultThresholds, slowFailRatio: 0.02 } };
    expect(findingsIn(besideThree({ rate: 97 }, {}, { header }))[0]).toBe("slow fail unexplained");
  });
});

describe("against a baseline", () => {
  const baseline = makeBaseline([burn([{}, { rate: 102 }, { rate: 50 }]), burn([{ rate: 101 }])]).measurements;
  const header = { references: { baseline } };

  test("it is the median of the cards that passed", () => {
    expect(baseline).toMatchObject([{ model: "Test Card", implementationMajor: "12", sustained: 101, count: 3 }]);
  });

  test("a host where every card is slow is caught, and the host is suspected", () => {
    const report = burn([{ rate: 85 }, { rate: 85 }], { header });
    expect(findingsIn(report)).toEqual(["slow fail unexplained", "slow fail unexplained"]);
    expect(messageIn(report)).toMatch(/15.8% slower than the baseline.*peers are about as slow/);
  });

  test("one that is far too low for any card to miss passes none", () => {
    const mistyped = baseline.map((each) => ({ ...each, sustained: each.sustained / 1000 }));
    expect(burn([{}], { header: { references: { baseline: mistyped } } }).cards).toMatchObject([
      { verdict: "untested", untested: [{ reason: "no-baseline", message: expect.stringContaining("implausible") }] },
    ]);
  });

  test("a card that it does not cover is untested", () => {
    expect(burn([{}, { card: { model: "Another Card" } }], { header }).cards).toMatchObject([
      { verdict: "pass" },
      {
        verdict: "untested",
        untested: [{ reason: "no-baseline" }],
        coverage: { notes: [/nothing to compare/, /no peer/].map((note) => expect.stringMatching(note)) },
      },
    ]);
  });

  test.each(["cpu", "software"] as const)("a %s device says that it was not compared with it", (kind) => {
    const notesOf = (options = {}) => burn([{ card: { kind } }], options).cards[0]?.coverage.notes.join();
    expect(notesOf({ header })).toContain("The baseline was not used");
    expect(notesOf()).not.toContain("baseline");
  });

  test("another driver's shader compiler fails no card", () => {
    const wgsl = (driver: string, rate: number): Behaviour => ({
      card: { driver },
      work: { implementation: "wgsl" },
      rate,
    });
    const references = { baseline: makeBaseline([burn([wgsl("570", 100)])]).measurements };
    const report = burn([wgsl("580", 80)], { header: { references } });
    expect([findingsIn(report)[0], messageIn(report)]).toEqual([
      "slow warn unexplained",
      expect.stringContaining("570"),
    ]);
  });
});

describe("against the card's history", () => {
  async function burnWithHistory(directory: string, card: Behaviour, options: BurnOptions = {}): Promise<Report> {
    const { history } = readHistory(directory, [gpu(0, card.card)]);
    const report = burn([card], { ...options, header: { references: { history } } });
    await saveHistory(directory, report);
    return report;
  }

  test("the finding follows the card to another slot, and not the slot", async () => {
    const directory = scratch();
    await burnWithHistory(directory, {});
    const moved = await burnWithHistory(directory, { rate: 93, card: { pci: "0000:99:00.0" } });
    expect(messageIn(moved)).toContain("7.0% slower than in its earlier run");
    expect(findingsIn(await burnWithHistory(directory, { rate: 93, card: { uuid: "GPU-other" } }))).toEqual([""]);
  });

  test("a slow decline does not become normal, and the file does not grow", async () => {
    const directory = scratch();
    const verdicts = [];
    for (let rate = 100; rate > 91; rate--) verdicts.push((await burnWithHistory(directory, { rate })).verdict);
    expect(verdicts.join(" ")).toBe("pass pass pass pass pass pass warn warn warn");
    expect(readHistory(directory, [gpu(0)]).history["GPU-0"]?.map(({ sustained }) => sustained)).toEqual([100, 99, 98]);
  });

  test("a short run on a cool card is no reference for a long one, but the long one is for the short", async () => {
    const directory = scratch();
    await burnWithHistory(directory, {}, { seconds: 10 });
    expect((await burnWithHistory(directory, { rate: 92 }, { seconds: 200 })).verdict).toBe("pass");
    const short = await burnWithHistory(directory, { rate: 87 }, { seconds: 10 });
    expect(short.cards[0]).toMatchObject({ verdict: "warn", results: [{ references: { history: 92 } }] });
  });

  test("neither a simulated run nor one with a finding is kept", async () => {
    const directory = scratch();
    await saveHistory(directory, burn([{}], { header: { simulated: true } }));
    await saveHistory(directory, burn([{ readings: { remapPending: true } }]));
    expect(readdirSync(directory)).toEqual([]);
  });

  test("a file that cannot be read is named and left alone", async () => {
    const directory = scratch();
    const path = join(directory, "GPU-0.json");
    writeFileSync(path, "{ cut");
    expect(readHistory(directory, [gpu(0)]).notes).toEqual([expect.stringContaining(path)]);
    await saveHistory(directory, burn([{}]));
    expect(readFileSync(path, "utf8")).toBe("{ cut");
  });
});

describe("a lone card", () => {
  test("is compared with its own rate before it throttled", () => {
    const report = burn([
      { rate: (t) => (t <= 5 ? 100 : 93), readings: (t) => (t <= 5 ? {} : { ...hot, ...clockAt(930) }) },
    ]);
    expect(findingsIn(report)).toEqual(["slow warn heat, thermal-throttle warn heat"]);
    expect(messageIn(report)).toContain("7.0% slower than without throttling");
  });
});

describe("a card that is slow for a part of the run", () => {
  const during =
    <Value>(from: number, to: number, inside: Value, outside: Value) =>
    (t: number) =>
      t > from && t <= to ? inside : outside;
  const halved = during(101, 141, 50, 100);
  const alone = (card: Behaviour, options?: BurnOptions) => burn([card], { seconds: 200, ...options });

  test("is warned of, with when it began and what it lost", () => {
    const report = besideThree({ rate: halved }, {}, { seconds: 500 });
    expect(findingsIn(report)).toEqual(["slow warn unexplained", "", "", ""]);
    expect(messageIn(report)).toContain(
      "for at least 40 s, from 101 s into the run. On gemm-fp32 it was 50.0% slower at the same clock and temperature.",
    );
  });

  test.each<[string, Behaviour, string]>([
    ["from the start", { rate: during(0, 50, 50, 100) }, "slow fail unexplained"],
    ["for most of the run, with no reference", { rate: during(70, 200, 50, 100) }, "slow fail unexplained"],
    [
      "with its clock",
      { rate: halved, readings: during(101, 141, clockAt(500), {}) },
      "restricted warn, slow warn clock-setting",
    ],
    ["for 20 s", { rate: during(101, 121, 50, 100) }, "slow warn unexplained"],
    ["for 8 s", { rate: during(101, 109, 50, 100) }, ""],
    ["by a fifth", { rate: during(101, 181, 80, 100) }, "slow warn unexplained"],
    ["by a tenth, for a fifth of the run", { rate: during(101, 141, 90, 100) }, "slow warn unexplained"],
    ["by 3%", { rate: during(101, 181, 97, 100) }, ""],
    ["in hiccups", { rate: (t) => (t % 4 < 0.75 ? 10 : 100) }, "slow fail unexplained"],
    ["in rare hiccups", { rate: (t) => (t % 20 < 0.25 ? 10 : 100) }, ""],
    [
      "beside another process",
      { rate: halved, readings: during(101, 141, { computeProcesses: [{ pid: 100 }, { pid: 7 }] }, {}) },
      "shared warn",
    ],
  ])("%s", (_, card, expected) => {
    expect(findingsIn(alone(card))).toEqual([expected]);
  });

  test("only warns where another process could not be seen, and not judged on work that may vary", () => {
    const blind = alone({ card: { vendor: "apple" }, rate: halved, blind: true });
    expect([blind.verdict, messageIn(blind)]).toEqual(["warn", expect.stringContaining("could not be seen")]);
    expect(alone({ rate: halved }, { comparable: false }).verdict).toBe("pass");
  });
});

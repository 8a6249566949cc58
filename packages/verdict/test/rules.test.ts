import type { CardReadings } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { type Behaviour, burn, clockAt, findingsIn, messageIn, notesIn } from "../../../test-support/burn.ts";
import { rules } from "../src/index.ts";

type Case = [name: string, card: Behaviour, findings: string];

const between = (from: number, to: number, readings: CardReadings) => (t: number) =>
  t > from && t <= to ? readings : {};
const after = (from: number, before: CardReadings, then: CardReadings) => (t: number) => (t > from ? then : before);

function expectFindings(_: string, card: Behaviour, findings: string): void {
  expect(findingsIn(burn([card]))).toEqual([findings]);
}

describe("throttling", () => {
  const heat = { temperatureCelsius: { core: 86 }, throttleActive: { sw_thermal: true } };
  const brake = { throttleActive: { hw_slowdown: true, power_brake: true } };

  test.each<Case>([
    ["the power cap", { readings: { powerWatts: 300, throttleActive: { power_cap: true } } }, ""],
    ["an idle bit under load", { readings: { throttleActive: { idle: true, power_cap: false } } }, ""],
    ["counters from before the run", { readings: { throttleSeconds: { sw_thermal: 900, power_brake: 50 } } }, ""],
    [
      "a counter that rises unseen",
      { readings: (t) => ({ throttleSeconds: { power_brake: 50 + t / 5 } }) },
      "power-brake warn",
    ],
    ["a few samples", { readings: between(10, 12, heat) }, ""],
    ["a while", { readings: between(10, 15, heat) }, "thermal-throttle warn heat"],
    [
      "hardware slowdown for heat",
      { readings: { throttleActive: { hw_slowdown: true, hw_thermal: true } } },
      "thermal-throttle warn heat",
    ],
    [
      "no reasons, at the slowdown limit",
      { readings: { throttleActive: undefined, temperatureHeadroomCelsius: { slowdown: 0 } } },
      "thermal-throttle warn heat",
    ],
    [
      "a brake that costs much work",
      { rate: (t) => (t > 10 && t <= 15 ? 25 : 100), readings: between(10, 15, brake) },
      "power-brake fail",
    ],
    ["a crawl from the start", { readings: { ...heat, ...clockAt(300) } }, "thermal-throttle fail heat"],
  ])("%s", expectFindings);

  test("says when it began, how hot the card was, and what it cost", () => {
    const readings = (t: number) => (t > 24 ? { ...heat, temperatureCelsius: { core: t > 27 ? 88 : 86 } } : {});
    expect(messageIn(burn([{ rate: (t) => (t > 24 ? 80 : 100), readings }]))).toBe(
      "Heat throttled the card for 6.0 s of 30 s, from 24 s into the run. It was at 86 C then, and " +
        "reached 88 C. The throttling cost at least 4.0% of the run's work. Check its fans, airflow and heat sink.",
    );
  });

  test("a card that heat has made slow is given one loss, which its speed row shows", () => {
    const [card] = burn([{ rate: (t) => (t > 10 ? 60 : 100), readings: between(10, 30, heat) }]).cards;
    const speed = card?.checklist.find(({ item }) => item === "speed");
    expect(card?.findings.map(({ kind, message }) => [kind, message.includes("%")])).toEqual([
      ["slow", true],
      ["thermal-throttle", false],
    ]);
    expect(speed).toMatchObject({
      expected: expect.stringContaining("without throttling"),
      got: expect.not.stringContaining("%"),
    });
  });

  test.each([
    [77, true],
    [88, false],
  ])("at %i C and no margin to a limit of 89 C, naming a hot spot is %s", (core, named) => {
    const limits = { temperatureLimitCelsius: { slowdown: 89 }, temperatureHeadroomCelsius: { slowdown: -1 } };
    const message = messageIn(burn([{ readings: { ...heat, ...limits, temperatureCelsius: { core } } }]));
    expect(message?.includes("Its limit is 89 C, but the margin at its hottest point fell to -1 C.")).toBe(named);
  });

  test("a moment in a long run is only noted, and a battery's limits not even that", () => {
    const report = burn([{ readings: between(10, 15, heat) }], { seconds: 590 });
    expect([report.verdict, notesIn(report)]).toEqual(["pass", expect.stringContaining("5.0 s, which is too little")]);
    const onBattery = burn([{ readings: { ...brake, powerLimitWatts: 35 } }], { host: { onBattery: true } });
    expect(onBattery.verdict).toBe("pass");
  });
});

describe("restricted", () => {
  const h100 = { model: "NVIDIA H100 80GB HBM3", units: 132, memoryBytes: 79.1 * 2 ** 30 };
  const applicationClock = (core: number) => ({
    applicationClockHertz: { core },
    defaultApplicationClockHertz: { core: 1e9 },
  });

  test.each<Case>([
    ["a lowered power limit", { readings: { powerLimitWatts: 250 } }, "restricted warn"],
    ["a raised one", { readings: { powerLimitWatts: 350 } }, ""],
    ["a lowered application clock", { readings: applicationClock(0.8e9) }, "restricted warn"],
    ["the default one", { readings: applicationClock(1e9) }, ""],
    ["a locked clock", { readings: clockAt(600) }, "restricted warn"],
    ["a locked memory clock", { readings: { clockHertz: { core: 1e9, memory: 0.8e9 } } }, "restricted warn"],
    ["a GeForce card's usual boost", { readings: clockAt(880) }, ""],
    ["a low clock at the cap", { readings: { ...clockAt(600), powerWatts: 298 } }, ""],
    ["a low clock under a light load", { readings: { ...clockAt(600), utilizationRatio: { core: 0.3 } } }, ""],
    ["a whole H100", { card: h100 }, ""],
    ["too few SMs", { card: { ...h100, units: 114 } }, "wrong-model fail"],
    ["too little memory", { card: { ...h100, memoryBytes: 40 * 2 ** 30 } }, "wrong-model fail"],
    ["a T4 with ECC on", { card: { model: "Tesla T4", units: 40, memoryBytes: 14.56 * 2 ** 30 } }, ""],
    ["a laptop's namesake", { card: { model: "NVIDIA GeForce RTX 4090 Laptop GPU", units: 76 } }, ""],
  ])("%s", expectFindings);
});

describe("ecc", () => {
  const errors = (uncorrectable: number, correctable = 0) => ({ eccErrors: { uncorrectable, correctable } });
  const rows = (uncorrectable: number) => ({ remappedRows: { uncorrectable } });

  test.each<Case>([
    ["a new uncorrectable error", { readings: after(10, errors(0), errors(1)) }, "ecc fail"],
    ["one from before the run", { readings: errors(2) }, "ecc warn"],
    ["ones that were repaired long ago", { readings: { ...rows(3), eccLifetimeErrors: { uncorrectable: 3 } } }, ""],
    ["a newly remapped row", { readings: after(10, rows(3), rows(4)) }, "ecc fail"],
    ["a pending remap", { readings: { remapPending: true } }, "ecc warn"],
    ["a failed remap", { readings: { remapFailed: true } }, "ecc fail"],
  ])("%s", expectFindings);

  test("corrected errors are noted", () => {
    const report = burn([{ readings: after(10, errors(0, 5), errors(0, 12)) }]);
    expect([report.verdict, notesIn(report)]).toEqual(["pass", expect.stringContaining("corrected 7 memory errors")]);
  });
});

describe("xid", () => {
  const logs = (code: number): Behaviour => ({ readings: after(10, { xids: {} }, { xids: { [code]: 1 } }) });

  test.each<Case>([
    ...[13, 31, 43, 45].map((code): Case => [`an application's ${code}`, logs(code), ""]),
    ...[48, 79, 95].map((code): Case => [`the card's ${code}`, logs(code), "xid fail"]),
    ["one that may be the driver's", logs(119), "xid fail"],
    ["one from before the run", { readings: { xids: { 79: 1 } } }, ""],
    ["a call for a reset", { readings: { recoveryAction: "reset" } }, "xid fail"],
  ])("%s", expectFindings);
});

describe("link-degraded", () => {
  const generation1 = { pcieGeneration: { current: 1, max: 4, slot: 4 } };

  test.each<Case>([
    ["too few lanes", { readings: { pcieWidth: { current: 8, max: 16, slot: 16 } } }, "link-degraded warn"],
    ["a x16 card in a x8 slot", { readings: { pcieWidth: { current: 8, max: 16, slot: 8 } } }, ""],
    ["an unknown slot", { readings: { pcieWidth: { current: 8, max: 16 } } }, ""],
    ["a link that falls under load", { readings: after(20, {}, generation1) }, "link-degraded warn"],
    ["a link that wakes with the load", { readings: after(3, generation1, {}) }, ""],
    ["another vendor's resting link", { card: { vendor: "amd" }, readings: generation1 }, ""],
    [
      "the same while it carries data",
      { card: { vendor: "amd" }, work: { workload: "pcie" }, readings: generation1 },
      "link-degraded warn",
    ],
  ])("%s", expectFindings);

  test.each([
    [[17, 18, 18, 18], [0]],
    [[18, 18, 0, 18], [2]],
    [[4, 4, 0], []],
    [[4, 4, 0, 0], []],
    [[0, 0], []],
  ])("with %j NVLinks up, the cards at fault are %j", (counts, faulty) => {
    const links = (up: number) => Array.from({ length: 18 }, (_, link) => ({ link, up: link < up, errors: {} }));
    const { cards } = burn(counts.map((up) => ({ readings: { nvlinks: links(up) } })));
    expect(cards.filter(({ findings }) => findings.length > 0).map(({ gpu }) => gpu)).toEqual(faulty);
  });
});

test.each(rules.filter(({ blame }) => blame === "card"))(
  "the advice of $name returns the card after one run, as `compare` does",
  ({ advice }) => {
    const first = advice.split(/(?<=\.) /).find((sentence) => /\breturn\b/i.test(sentence));
    expect(first).toMatch(/^(?!.*(again|come back|stays))/);
  },
);

import type { StreamEvent } from "@burnwatch/contract";
import { makePlan } from "@burnwatch/runner";
import { expect, test, vi } from "vitest";
import { scenarios } from "../src/scenarios.ts";
import { simulate } from "../src/simulate.ts";
import { SimulatedCard } from "../src/simulated-card.ts";
import { noJournal } from "../src/trial.ts";

test("simulated cards take no load while their sensors are away", async () => {
  const events: StreamEvent[] = [];
  const loads: unknown[] = [];
  let now = 0;
  const { sense } = SimulatedCard.prototype;
  vi.spyOn(SimulatedCard.prototype, "sense").mockImplementation(function (this: SimulatedCard) {
    if (now < 10 || now >= 30) return sense.call(this);
    if (now > 10) loads.push(this.load);
    return { ...sense.call(this), state: "stale", readings: {} };
  });
  const { cards } = await simulate({
    scenario: scenarios.healthy,
    seed: 1,
    plan: makePlan({ mode: "burn", cards: [], durationSeconds: 20 }),
    version: "1.2.3",
    journal: noJournal,
    judgementSeconds: Number.POSITIVE_INFINITY,
    pace(t): undefined {
      now = t;
    },
    onEvent: (event) => events.push(event),
  }).report;
  expect(new Set(loads)).toEqual(new Set([undefined]));
  expect(events.filter(({ type, t }) => type === "sample" && t > 10 && t < 30)).toEqual([]);
  expect(events.filter(({ type }) => type === "load-paused")).toMatchObject(cards.map(() => ({ seconds: 20 })));
});

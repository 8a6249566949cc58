import fc from "fast-check";
import { expect, test } from "vitest";
import { Timeline } from "../src/index.ts";
import { slotCount, type Track, Tracks } from "../src/timeline/tracks.ts";
import { card } from "./fixtures.ts";
import { play } from "./play.ts";

const valuesOf = (track: Track | undefined) =>
  Array.from({ length: slotCount }, (_, slot) => track?.at(slot) ?? []).flat();

test("however often the detail is halved, the mean and the highest value stay true", () => {
  const values = fc.array(fc.integer({ min: 0, max: 1000 }), { minLength: 1, maxLength: 200 });
  const property = fc.property(values, (all) => {
    const tracks = new Tracks();
    const [mean, highest] = [tracks.create(), tracks.create("highest")];
    for (const [index, value] of all.entries()) {
      const span = { from: index * 8, to: (index + 1) * 8 };
      tracks.reach(span.to);
      tracks.add(mean, span, value);
      tracks.add(highest, span, value);
    }
    tracks.reach(1e7);
    expect(mean.at(0)).toBeCloseTo(all.reduce((sum, value) => sum + value) / all.length);
    expect(valuesOf(highest)).toEqual([Math.max(...all)]);
  });
  fc.assert(property, { seed: 1 });
});

test("a window forgets what has left it, also after a long silence", () => {
  const timeline = new Timeline(600);
  const run = play([card(0)], timeline);
  for (let t = 1; t <= 2000; t++) run.sense(t, () => ({ powerWatts: t < 1000 ? 100 : 300 }));
  const watts = () => new Set(valuesOf(timeline.cards.get("GPU-0")?.powerWatts));
  expect([watts(), timeline.span]).toEqual([new Set([300]), { from: 1400, to: 2000 }]);
  run.sense(1e9, () => ({ powerWatts: 50 }));
  expect(watts()).toEqual(new Set([50]));
});

test("a second of heat and one wrong result still show after a day", () => {
  const run = play([card(0)]);
  run.begin(0);
  run.sense(1, () => ({ temperatureCelsius: { core: 95 }, throttleActive: { sw_thermal: true } }));
  run.sample(2, 0, 50e12, { errors: 1 });
  for (let t = 10; t <= 86_400; t += 10) {
    run.sense(t, () => ({ temperatureCelsius: { core: 60 }, throttleActive: { power_cap: false } }));
  }
  const line = run.timeline.cards.get("GPU-0");
  expect(valuesOf(line?.temperatureCelsius).slice(0, 2)).toEqual([95, 60]);
  expect(line?.throttled.heat.at(0)).toBeCloseTo(1 / run.timeline.tracks.slotSeconds);
  expect(valuesOf(line?.faults)).toEqual([1]);
});

test("in a summarized recording, the samples' means count and not the one snapshot", () => {
  const run = play([card(0)]);
  run.begin(0);
  run.sample(30, 0, 50e12, { wallSeconds: 30, conditions: { powerWatts: 690 }, highest: { temperatureCelsius: 80 } });
  run.sense(30, () => ({ powerWatts: 200, temperatureCelsius: { core: 70 } }), { merged: 120 });
  const line = run.timeline.cards.get("GPU-0");
  expect([line?.powerWatts.at(60), line?.temperatureCelsius.at(60)]).toEqual([expect.closeTo(690), 80]);
});

import { expect, test } from "vitest";
import { type Loop, maxRepeatsPerSlice } from "../src/device/slices.ts";
import { openDeviceContext } from "../src/index.ts";
import { nextPulse, runPulses } from "../src/workloads/pulse.ts";
import { openBusyCard } from "./support/busy-card.ts";
import { cacheDirectory, openDevice, runUntilCovered } from "./support/exercise.ts";

test("cards that ask at different moments of a pulse get the same next one", () => {
  expect(nextPulse(1000.2)).toEqual({ start: 1001, rate: 4, onSeconds: 0.125 });
  expect(nextPulse(1000.9)).toEqual(nextPulse(1000.2));
  expect(nextPulse(1001.3).start).toBe(1001.5);
  expect(nextPulse(1003.97)).toEqual({ start: 1004, rate: 1, onSeconds: 0.5 });
});

test("a stop between two pulses starts no other", async () => {
  const { adapter } = await openDevice("cpu");
  const load = await openDeviceContext({ adapters: [adapter], cacheDirectory }).prepare(
    { workload: "pulse", variant: "" },
    1,
  );
  const stop = new AbortController();
  const first = load.run(stop.signal).next();
  stop.abort();
  expect(await first).toEqual({ done: true, value: undefined });
});

test("a pulse of very many short repeats gets each slice's own results back", async () => {
  const [secondsPerRepeat, bytesPerRepeat] = [3e-6, 1024];
  const device = await openBusyCard();
  const results = await device.allocate(maxRepeatsPerSlice * bytesPerRepeat);
  const latest = { slice: 0, repeats: 0 };
  const submit = device.submit.bind(device);
  device.submit = () => {
    const seconds = latest.repeats * secondsPerRepeat;
    return submit().then(() => seconds);
  };
  const loop: Loop = {
    amountPerRepeat: 1,
    enqueue(repeats) {
      const slice = ++latest.slice;
      latest.repeats = repeats;
      device.write(results, Float32Array.of(slice));
      const readback = device.read(results, 0, repeats * bytesPerRepeat);
      return () => {
        const [found] = new Float32Array(readback());
        const mismatches = found === slice ? [] : [{ check: "digest" as const, message: `${found} for ${slice}` }];
        return { amount: repeats, checks: 1, mismatches, covered: true };
      };
    },
  };
  // Enough slices to include the longest pulse.
  const { mismatches } = await runUntilCovered({ run: (stop) => runPulses(device, loop, stop) }, 700);
  expect(mismatches).toEqual([]);
});

import { setImmediate } from "node:timers/promises";
import type { Step } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { StartLine } from "../src/run/start-line.ts";

const pulse: Step = { workload: "pulse", variant: "", seconds: 10, required: false };

function lineOf(...uuids: string[]) {
  const line = new StartLine(uuids, 60);
  const released: Record<string, boolean> = {};
  const arrive = (uuid: string, now: number) =>
    void line.wait(uuid, pulse, now).then((together) => Object.assign(released, { [uuid]: together }));
  async function releasedAt(now: number) {
    line.tick(now);
    await setImmediate();
    return released;
  }
  return { line, arrive, releasedAt };
}

test("cards wait for the last, but not for one that has stopped or cannot run the step", async () => {
  const { line, arrive, releasedAt } = lineOf("first", "last", "stopped", "unable");
  arrive("first", 0);
  line.leave("stopped");
  line.drop("unable", pulse);
  expect(await releasedAt(59)).toEqual({});
  arrive("last", 59);
  expect(await releasedAt(59.1)).toEqual({ first: true, last: true });
});

test("the wait is bounded, and those that are there still begin together", async () => {
  const { arrive, releasedAt } = lineOf("first", "second", "absent");
  arrive("first", 0);
  arrive("second", 50);
  expect(await releasedAt(60)).toEqual({ first: false, second: false });
});

test("a card that is stopped while it waits is let go alone", async () => {
  const { line, arrive, releasedAt } = lineOf("stopped", "waiting", "absent");
  arrive("stopped", 0);
  arrive("waiting", 0);
  line.leave("stopped");
  expect(await releasedAt(1)).toEqual({ stopped: false });
});

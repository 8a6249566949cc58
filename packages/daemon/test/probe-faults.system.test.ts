import { join } from "node:path";
import { defaultThresholds, type SensedCard, sensorsOf } from "@burnwatch/contract";
import { discover } from "@burnwatch/runner";
import { expect, onTestFinished, test, vi } from "vitest";
import { hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { healthy, snapshotOf } from "../../../test-support/script.ts";
import { builtWorker, scratch, useFakeCards } from "../../runner/test/support/whole-run.ts";
import { OtherUserWatch } from "../src/probing/other-users.ts";
import { Probe } from "../src/probing/probe.ts";

test.runIf(hasFakeNvml())("a probe that tries again after a kernel fault still gives way", async () => {
  useFakeCards([{}], { faults: { 0: { fault: "illegal-address", afterSeconds: 3, once: join(scratch(), "once") } } });
  const sensed = Promise.resolve(snapshotOf([], {}));
  const { cards } = await discover({
    workerEntry: builtWorker,
    backend: "cuda",
    allowSoftware: false,
    hurry: false,
    sensed,
  });
  const found = cards.find(({ card }) => card.kind === "gpu") ?? expect.fail("There is no card.");
  const snapshot = snapshotOf([found.card], { ...healthy, computeProcesses: [{ pid: 1 }] });
  const idle = snapshotOf([found.card], healthy);
  const loads = vi.spyOn(OtherUserWatch.prototype, "loadBegan");
  const probe = new Probe({
    // With no SMs to fill, the problem is small enough for the fake card.
    found: { ...found, hardware: undefined },
    snapshot: idle,
    idle: sensorsOf(found.card, idle) as SensedCard,
    history: undefined,
    limits: { thresholds: defaultThresholds },
    version: "1.2.3",
    workerEntry: builtWorker,
    cacheDirectory: scratch(),
    isWantedByRun: () => loads.mock.calls.length > 1,
  });
  const sensing = setInterval(() => probe.sensed(snapshot), 100);
  onTestFinished(() => clearInterval(sensing));
  await probe.report;
  expect(probe.left).toMatchObject({ reason: "disturbed" });
});

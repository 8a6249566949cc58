import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fakePci, fakeUuid, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import {
  built,
  childrenOf,
  entry,
  isRunning,
  states,
  temporaryTree,
  uevent,
  under,
  useFakeNvml,
  watch,
} from "./support.ts";

const nvidiaOnBus = (files = {}) =>
  under(`bus/pci/devices/${fakePci(0)}`, { uevent: uevent("nvidia", "10DE:2330", fakePci(0)), ...files });
const amdCard = under("class/drm/card0/device", {
  uevent: uevent("amdgpu", "1002:FFF0", "0000:01:00.0"),
  gpu_busy_percent: 5,
});

describe.runIf(hasFakeNvml())("a sick driver", () => {
  test.each([
    ["lost", "lost"],
    ["hang", "stale"],
    ["error", "stale"],
  ] as const)("a card with the fault %s is %s, the others carry on, and it can come back", async (fault, state) => {
    const nvml = useFakeNvml({ cards: 3 });
    const sensors = watch();
    await sensors.first;
    nvml.setCard(1, { fault });
    nvml.setCard(2, { temperature: 77 });
    const { cards, sources } = await sensors.until(
      (snapshot) =>
        states(snapshot) === `up,${state},up` && snapshot.cards[2]?.readings.temperatureCelsius?.core === 77,
    );
    expect(cards[1]?.readings).toEqual({});
    expect(sources[0]?.up).toBe(true);
    nvml.setCard(1, { fault: undefined });
    await sensors.until((snapshot) => states(snapshot) === "up,up,up");
  });

  test.each([
    ["hang", "not-answering"],
    ["error", "error"],
  ] as const)("after a %s of the whole driver its cards are stale, and another vendor's is up", async (fault, kind) => {
    const nvml = useFakeNvml({ cards: 2 });
    const sensors = watch({ sysfsRoot: temporaryTree(amdCard) });
    expect(states(await sensors.first)).toBe("up,up,up");
    nvml.setFault(fault);
    const snapshot = await sensors.until(({ sources }) => sources[0]?.problem?.kind === kind);
    expect(states(snapshot)).toBe("up,stale,stale");
    expect(snapshot.sources.map(({ source, up }) => [source, up])).toEqual([
      ["nvml", false],
      ["sysfs", true],
    ]);
    expect(childrenOf()).toHaveLength(1);
    nvml.setFault();
    await sensors.until((snapshot) => states(snapshot) === "up,up,up");
  });

  test("a version mismatch is named, with the advice to reboot, and retried", async () => {
    const nvml = useFakeNvml({ fault: "version-mismatch" });
    const sensors = watch();
    const { sources } = await sensors.first;
    expect(sources[0]?.problem).toMatchObject({ kind: "version-mismatch", advice: expect.stringMatching(/Reboot/) });
    nvml.setFault();
    await sensors.until((snapshot) => states(snapshot) === "up");
  });

  test("an unloaded driver is a problem only on a host that has an NVIDIA card", async () => {
    useFakeNvml({ fault: "no-driver" });
    expect((await watch().first).sources).toEqual([]);
    const { sources } = await watch({ sysfsRoot: temporaryTree(nvidiaOnBus()) }).first;
    expect(sources).toMatchObject([{ source: "nvml", up: false, problem: { kind: "no-driver" } }]);
  });

  test("a sampler that crashes is replaced, and the counts outlive it", async () => {
    const nvml = useFakeNvml();
    const sensors = watch();
    await sensors.first;
    nvml.raiseXid(0, 79);
    await sensors.until(({ cards }) => cards[0]?.readings.xids?.[79]);
    nvml.setFault("crash");
    expect(states(await sensors.until(({ sources }) => !sources[0]?.up))).toBe("stale");
    nvml.setFault();
    const { cards } = await sensors.until((snapshot) => states(snapshot) === "up");
    expect(cards).toMatchObject([{ identity: { uuid: fakeUuid(0) }, readings: { xids: { 79: 1 } } }]);
  });

  test("a sampler that falls silent is killed and replaced", async () => {
    useFakeNvml();
    const sensors = watch();
    await sensors.first;
    const [frozen] = childrenOf();
    if (!frozen) throw new Error("There is no sampler");
    process.kill(frozen, "SIGSTOP");
    await sensors.until(({ sources }) => sources[0]?.problem?.kind === "not-answering");
    await sensors.until((snapshot) => states(snapshot) === "up");
    expect(isRunning(frozen)).toBe(false);
    expect(childrenOf()).toHaveLength(1);
  });

  test.each(["SIGKILL", "SIGSEGV", "SIGSTOP"])(
    "a sampler that meets %s before its first word is replaced",
    async (signal) => {
      useFakeNvml();
      const script = `
      import { existsSync, writeFileSync } from "node:fs";
      const marker = new URL("struck", import.meta.url);
      process.on("exit", () => process.kill(process.pid, "${signal}"));
      if (!existsSync(marker)) {
        writeFileSync(marker, "");
        process.kill(process.pid, "${signal}");
      }
      await import(${JSON.stringify(entry)});`;
      const sensors = watch({ entry: join(temporaryTree({ "sampler.mjs": script }), "sampler.mjs") });
      await sensors.until((snapshot) => states(snapshot) === "up");
      // It meets the same on its way out.
      await sensors.stop();
      await vi.waitFor(() => expect(childrenOf()).toEqual([]), 30_000);
    },
  );

  test("a sleeping card is not woken by starting the driver", async () => {
    useFakeNvml({ fault: "crash" });
    const sysfsRoot = temporaryTree(nvidiaOnBus({ "power/runtime_status": "suspended" }));
    const snapshot = await watch({ sysfsRoot, pace: "idle" }).first;
    expect(states(snapshot)).toBe("asleep");
    expect(snapshot.sources).toMatchObject([{ source: "nvml", up: true }]);
  });

  test("a sampler that is stuck in the driver leaves when its parent is killed", async () => {
    const nvml = useFakeNvml();
    const options = JSON.stringify({ entry, source: "nvml", sysfsRoot: temporaryTree(), pace: "load" });
    const script = `
      const { startSensors } = await import(${JSON.stringify(join(built, "index.js"))});
      let wasUp = false;
      startSensors({ ...${options}, onSnapshot({ sources: [{ up }] }) {
        if (up !== wasUp) console.log(up);
        wasUp = up;
      } });`;
    const parent = spawn(process.execPath, ["--input-type=module", "-e", script]);
    onTestFinished(() => void parent.kill("SIGKILL"));
    await once(parent.stdout, "data");
    nvml.setFault("hang");
    await once(parent.stdout, "data");
    const samplers = childrenOf(parent.pid);
    expect(samplers).toHaveLength(1);
    parent.kill("SIGKILL");
    await vi.waitFor(() => expect(samplers.filter(isRunning)).toEqual([]), 30_000);
  });
});

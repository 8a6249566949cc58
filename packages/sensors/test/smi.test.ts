import { describe, expect, test } from "vitest";
import { hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { loadNvml } from "../src/sources/nvml/library.ts";
import { smiOutput, useFakeSmi } from "./smi-fixtures.ts";
import { setEnvironment, states, temporaryTree, uevent, under, useFakeNvml, watch, writeTree } from "./support.ts";

const warm = { temperature: { gpu_temp: "50 C" } };
const chosen = { source: "nvidia-smi" } as const;
const hostHasNvml = (await loadNvml()) !== undefined;

describe.runIf(process.platform === "linux")("nvidia-smi", () => {
  test.skipIf(hostHasNvml)("stands in where NVML cannot be loaded", async () => {
    const smi = useFakeSmi(smiOutput([warm, warm]));
    const { sources, cards } = await watch().first;
    expect(sources).toMatchObject([{ source: "nvidia-smi", up: true }]);
    expect(cards.map(({ readings }) => readings.temperatureCelsius?.core)).toEqual([50, 50]);
    expect(smi.calls()[0]).toBe("-q -x");
  });

  test.runIf(hasFakeNvml())("is not run beside NVML, unless it is asked for", async () => {
    useFakeNvml();
    const smi = useFakeSmi(smiOutput([warm]));
    expect((await watch().first).sources).toMatchObject([{ source: "nvml" }]);
    expect(smi.calls()).toEqual([]);
    expect((await watch(chosen).first).sources).toMatchObject([{ source: "nvidia-smi", up: true }]);
  });

  test("says so when it is asked for and absent", async () => {
    setEnvironment({ PATH: temporaryTree() });
    const { sources } = await watch(chosen).first;
    expect(sources[0]?.problem).toMatchObject({ kind: "no-driver", message: "nvidia-smi is not on PATH" });
  });

  test.each([
    ["Failed to initialize NVML: Driver/library version mismatch", 18, "version-mismatch", /different versions/],
    ["Failed to initialize NVML: Driver/library version mismatch", 255, "version-mismatch", /different versions/],
    ["NVIDIA-SMI has failed", 9, "no-driver", /not loaded/],
    ["Failed to initialize NVML: Insufficient Permissions", 4, "no-permission", /may not use/],
    ["Failed to initialize NVML: Unknown Error", 255, "error", /NVML: Unknown Error/],
    ["No devices were found", 6, "no-device", /no GPU/],
    [smiOutput([]), 0, "no-device", /no GPU/],
    [smiOutput([warm]).slice(0, -30), 0, "error", /cut short/],
  ])("explains failure %#, drops the readings and recovers", async (output, status, kind, message) => {
    const smi = useFakeSmi(smiOutput([warm]));
    const sensors = watch(chosen);
    await sensors.first;
    smi.set(output, `cat output; exit ${status}`);
    const { sources, cards } = await sensors.until(({ sources }) => sources[0]?.problem?.kind === kind);
    expect(sources[0]).toMatchObject({ up: false, problem: { message: expect.stringMatching(message) } });
    expect(cards).toMatchObject([{ state: "stale" }]);
    expect(cards[0]?.readings).toEqual({});
    smi.set(smiOutput([warm]));
    await sensors.until((snapshot) => states(snapshot) === "up");
  });

  test("carries on with the other cards when a lost one spoils the whole answer", async () => {
    const smi = useFakeSmi(smiOutput([warm, warm, warm]));
    const sensors = watch(chosen);
    await sensors.first;
    const complaint = "Unable to determine the device handle for GPU 0000:02:00.0: GPU is lost.  Reboot the system";
    smi.set(smiOutput([warm, undefined, warm], 3), `[ "$3" = -i ] && exec cat output; echo "${complaint}"; exit 15`);
    const { cards, sources } = await sensors.until((snapshot) => states(snapshot) === "up,lost,up");
    expect(cards[1]?.identity).toMatchObject({ uuid: "GPU-1", model: "Test GPU" });
    expect(sources[0]?.up).toBe(true);
    expect(smi.calls()).toContain("-q -x -i 0000:01:00.0,0000:03:00.0");
  });

  test("calls a card lost that leaves the list, but only stale while it is still counted", async () => {
    const smi = useFakeSmi(smiOutput([warm, warm]));
    const sensors = watch(chosen);
    await sensors.first;
    smi.set(smiOutput([warm], 2));
    await sensors.until((snapshot) => states(snapshot) === "up,stale");
    smi.set(smiOutput([warm]));
    await sensors.until((snapshot) => states(snapshot) === "up,lost");
  });

  test("starts no second program while one hangs", async () => {
    const smi = useFakeSmi(smiOutput([warm]));
    const sensors = watch(chosen);
    await sensors.first;
    smi.set("", "echo hanging >> calls; exec sleep 100");
    const snapshot = await sensors.until(({ sources }) => sources[0]?.problem?.kind === "not-answering");
    expect(states(snapshot)).toBe("stale");
    expect(smi.calls().filter((call) => call === "hanging")).toHaveLength(1);
  });

  test("leaves a sleeping card asleep", async () => {
    const smi = useFakeSmi(smiOutput([warm]));
    const device = "bus/pci/devices/0000:01:00.0";
    const files = { uevent: uevent("nvidia", "10DE:2860", "0000:01:00.0"), "power/runtime_status": "suspended" };
    const sysfsRoot = temporaryTree(under(device, files));
    const sensors = watch({ ...chosen, sysfsRoot, pace: "idle" });
    expect(states(await sensors.first)).toBe("asleep");
    expect(smi.calls()).toEqual([]);
    writeTree(sysfsRoot, { [`${device}/power/runtime_status`]: "active" });
    sensors.setPace("load");
    const { cards } = await sensors.until((snapshot) => states(snapshot) === "up");
    expect(cards[0]?.identity.uuid).toBe("GPU-0");
  });
});

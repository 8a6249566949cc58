import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fakeCudaEnvironment } from "../../../test-support/fake-cuda.ts";
import { fakePci, fakeUuid, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { hasSoftwareVulkan, softwareVulkanEnvironment } from "../../../test-support/tools.ts";
import { anyPort, burnwatch, scratch } from "./command.ts";
import { gpuHost, reportIn, sensedHost, smallGemm } from "./hosts.ts";

const devices = async (env: Record<string, string>) => (await burnwatch(["devices"], { env })).stdout;

test("a host without a driver is told what to install", async () => {
  expect(await devices({})).toMatch(/^No GPU was found\..*\nno-driver: .*\n {2}[^\n]*install driver/s);
});

test.runIf(process.platform === "linux")("so is one whose Vulkan loader cannot be loaded", async () => {
  const env = { LD_LIBRARY_PATH: scratch({ "libvulkan.so.1": "" }) };
  expect(await devices(env)).toMatch(/^no-vulkan-loader: .*\n .*libvulkan1/m);
});

test.runIf(hasSoftwareVulkan())("a software adapter is not taken for a GPU", async () => {
  expect(await devices(softwareVulkanEnvironment())).toMatch(/^No GPU was found.*software-only: .*--allow-software/s);
});

describe.runIf(hasFakeNvml())("on fake cards", () => {
  test("each card is listed with its backends and sensors", async () => {
    const { env } = gpuHost({ cards: 2 });
    expect(await devices(env)).toMatch(new RegExp(`^1 .* cuda +nvml .* ${fakePci(1)} +${fakeUuid(1)}$`, "m"));
    const { cards } = JSON.parse((await burnwatch(["devices", "--json"], { env })).stdout);
    expect(cards).toMatchObject([{ gpu: 0, backends: ["cuda"], sensors: ["nvml"] }, { gpu: 1 }, { kind: "cpu" }]);
  });

  test("a host passes with the file that it printed, and one with less fails on those rows", async () => {
    const { env } = gpuHost({ cards: 2 });
    const file = (await burnwatch(["devices", "--as-expected"], { env })).stdout;
    expect(parse(file)).toMatchObject({ count: 2, ecc: "on", "power-limit": "700 W", "pcie-width": 16, nvlinks: 2 });
    const cwd = scratch({ "host.yaml": file });
    async function runOn(env: Record<string, string>) {
      const args = [...smallGemm, "--duration", "1s", "--json", "--expect", "host.yaml", ...anyPort];
      return reportIn((await burnwatch(args, { env, cwd })).stdout);
    }
    expect((await runOn(env)).verdict).toBe("pass");
    const answers = { serial: "99", eccMode: 0, maxPcieWidth: 8, pcieWidth: 8, powerLimit: 600_000, vbios: "1.0" };
    const { findings, cards } = await runOn(gpuHost({ cards: 1 }, { cards: [{ answers }] }).env);
    const failed = cards[0]?.checklist.filter(({ state }) => state === "fail").map(({ item }) => item);
    expect(failed).toEqual(["identity", "memory", "power", "links", "driver"]);
    expect(findings).toMatchObject([{ message: expect.stringContaining("of the 2 expected") }]);
  });

  test("a host with a lost card prints no such file", async () => {
    const { env } = gpuHost({ cards: 1 }, { cards: [{}, { fault: "lost" }] });
    expect(await burnwatch(["devices", "--as-expected"], { env })).toMatchObject({ status: 2, stdout: "" });
  });

  test.each([
    ["version-mismatch", /Reboot/, () => sensedHost({ fault: "version-mismatch" }).env],
    ["version-mismatch", /Upgrade/, () => fakeCudaEnvironment({ driverVersion: 11040 })],
    ["no-permission", /\/dev\/nvidia/, () => sensedHost({ fault: "no-permission" }).env],
    ["no-cublas", /pip install/, () => gpuHost({ cublas: false }).env],
  ])("%s is explained with %s", async (kind, advice, host) => {
    const text = await devices(host());
    expect(new RegExp(`^${kind}: .*\n(.*)`, "m").exec(text)?.[1]).toMatch(advice);
    if (kind === "version-mismatch") expect(text).not.toContain("No GPU was found");
  });
});

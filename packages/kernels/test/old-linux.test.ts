import { expect, test, vi } from "vitest";
import { survey } from "../src/index.ts";

vi.mock("../src/backends/webgpu/vulkan.ts", () => ({
  vulkanAdapters: () => [{ backend: "webgpu", kind: "gpu", model: "Radeon RX 7900 XTX", vendor: "amd" }],
}));

vi.mock("../src/backends/webgpu/dawn.ts", () => {
  throw new Error("version `GLIBCXX_3.4.30' not found");
});

test.runIf(process.platform === "linux")("a card is not offered on WebGPU where Dawn cannot be loaded", async () => {
  expect(await survey("webgpu")).toMatchObject({
    adapters: [],
    problems: [{ kind: "error", advice: expect.stringContaining("glibc 2.34") }],
  });
});

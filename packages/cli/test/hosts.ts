// Hosts with fake NVIDIA drivers, for the built command to find.
import { delimiter } from "node:path";
import { type Report, reportSchema } from "@burnwatch/contract";
import { onTestFinished } from "vitest";
import { type FakeCudaOptions, fakeCudaEnvironment } from "../../../test-support/fake-cuda.ts";
import { createFakeNvml, type FakeNvmlOptions } from "../../../test-support/fake-nvml.ts";

/** A host with NVML, and so with sensors, but with no way to load a card. */
export function sensedHost(options?: FakeNvmlOptions) {
  const nvml = createFakeNvml(options);
  onTestFinished(nvml.remove);
  const libraryPath = [nvml.directory, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter);
  return { nvml, env: { ...nvml.env, BURNWATCH_SENSORS: "auto", LD_LIBRARY_PATH: libraryPath } };
}

/** A host whose cards have both CUDA and sensors. */
export function gpuHost(cuda: FakeCudaOptions = {}, sensors: FakeNvmlOptions = { cards: cuda.cards }) {
  const { nvml, env } = sensedHost(sensors);
  return { nvml, env: { ...env, ...fakeCudaEnvironment(cuda, env) } };
}

/** A benchmark that fake cards, which compute on the CPU, set up in a moment. */
export const smallGemm = ["bench", "gemm-fp32", "--size", "64x64x64"];

export const reportIn = (json: string): Report => reportSchema.parse(JSON.parse(json));

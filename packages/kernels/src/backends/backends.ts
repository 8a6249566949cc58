import type { BackendName, Implementation } from "@burnwatch/contract";
import type { Adapter, Survey } from "../api.ts";
import type { Device } from "../device/device.ts";

export interface Backend {
  survey(): Promise<Survey>;
  open(adapter: Adapter): Promise<Device>;
}

/** Loaded on demand, so that only a child process ever touches native code. */
export const backends: Record<BackendName, () => Promise<Backend>> = {
  cuda: () => import("./cuda/index.ts"),
  webgpu: () => import("./webgpu/index.ts"),
  cpu: () => import("./cpu/index.ts"),
};

export const backendOf: Record<Implementation, BackendName> = {
  cublas: "cuda",
  cudnn: "cuda",
  ptx: "cuda",
  wgsl: "webgpu",
  js: "cpu",
};

/** What one backend finds on this host. Calls drivers, so it belongs in a child process. */
export const survey = async (backend: BackendName): Promise<Survey> => (await backends[backend]()).survey();

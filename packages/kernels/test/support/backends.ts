import type { BackendName } from "@burnwatch/contract";
import { hasSoftwareVulkan } from "../../../../test-support/tools.ts";

/** The CPU, our CUDA kernels built for the fake driver, and WebGPU on software Vulkan. */
export const testedBackends: BackendName[] = hasSoftwareVulkan() ? ["cpu", "cuda", "webgpu"] : ["cpu", "cuda"];

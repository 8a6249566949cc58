import type { Adapter } from "../api.ts";

/** The environment for the worker of the card that `adapters` reach. */
export function workerEnvironment(adapters: Adapter[], inherited = process.env): NodeJS.ProcessEnv {
  const environment = { ...inherited };
  // These swap the arithmetic that a workload names for another, which its checks would blame on the card.
  for (const name of Object.keys(environment)) {
    if (name === "NVIDIA_TF32_OVERRIDE" || name.startsWith("CUBLAS_EMULAT")) delete environment[name];
  }
  for (const { backend, uuid, pci } of adapters) {
    if (backend === "cuda") environment.CUDA_VISIBLE_DEVICES = uuid;
    // Mesa's device-select layer hides every other card. The backend confirms that it did before it runs anything.
    if (backend === "webgpu" && pci) environment.DRI_PRIME = `pci-${pci.replace(/[:.]/g, "_")}!`;
  }
  return environment;
}

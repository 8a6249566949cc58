import type { Adapter } from "../api.ts";

/** The environment for the worker of the card or cards that `adapters` reach. */
export function workerEnvironment(adapters: Adapter[], inherited = process.env): NodeJS.ProcessEnv {
  const environment = { ...inherited };
  // These swap the arithmetic that a workload names for another, which its checks would blame on the card.
  for (const name of Object.keys(environment)) {
    if (name === "NVIDIA_TF32_OVERRIDE" || name.startsWith("CUBLAS_EMULAT")) delete environment[name];
  }
  const uuids = adapters.filter(({ backend }) => backend === "cuda").map(({ uuid }) => uuid);
  if (uuids.length > 0) environment.CUDA_VISIBLE_DEVICES = uuids.join(",");
  return environment;
}

import type { Adapter } from "../api.ts";

/** These swap the arithmetic that a workload names for another, which its checks would blame on the card. */
const changesArithmetic = /^(NVIDIA_TF32_OVERRIDE$|CUBLAS_EMULAT)/;
/** Debugging aids that make a sound card slow, or block the worker while a kernel runs. */
const changesSpeed = /^CUDA_(LAUNCH_BLOCKING|FORCE_PTX_JIT)$/;

/** The environment for the worker of the card or cards that `adapters` reach. */
export function workerEnvironment(adapters: Adapter[], inherited = process.env): NodeJS.ProcessEnv {
  const environment = { ...inherited };
  for (const name of Object.keys(environment)) {
    if (changesArithmetic.test(name) || changesSpeed.test(name)) delete environment[name];
  }
  const uuids = adapters.filter(({ backend }) => backend === "cuda").map(({ uuid }) => uuid);
  if (uuids.length > 0) environment.CUDA_VISIBLE_DEVICES = uuids.join(",");
  return environment;
}

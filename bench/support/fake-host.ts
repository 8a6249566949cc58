import { join } from "node:path";
import { createFakeNvml, type FakeCard } from "../../test-support/fake-nvml.ts";
import { startBurnwatch } from "./command.ts";

/** Starts `serve` on a fake NVML, and waits until it has read every card. Needs `cc`. */
export async function serveFakeCards(count: number, card: FakeCard = {}) {
  const nvml = createFakeNvml({ cards: Array(count).fill(card) });
  process.on("exit", nvml.remove);
  const places = { XDG_STATE_HOME: nvml.directory, BURNWATCH_RUNTIME_DIR: join(nvml.directory, "runtime") };
  const lastCardRead = new RegExp(`^burnwatch_gpu_activity_ratio\\{unit="sm".*gpu="${count - 1}"`, "m");
  const log = join(nvml.directory, "serve.log");
  return { nvml, ...(await startBurnwatch(["serve"], log, lastCardRead, { ...process.env, ...nvml.env, ...places })) };
}

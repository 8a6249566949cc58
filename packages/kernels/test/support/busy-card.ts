import type { CudaDevice } from "../../src/backends/cuda/device.ts";
import { openDevice } from "./exercise.ts";

/** A fake CUDA card that, like a real one, has not finished a submission when it is first asked. */
export async function openBusyCard(): Promise<CudaDevice> {
  const device = (await openDevice("cuda")) as CudaDevice;
  const { cuEventQuery } = device.driver;
  const asked = new Set<unknown>();
  device.driver.cuEventQuery = (event) => {
    if (asked.delete(event)) return cuEventQuery(event);
    asked.add(event);
    return false;
  };
  return device;
}

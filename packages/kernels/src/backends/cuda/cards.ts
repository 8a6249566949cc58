import { existsSync } from "node:fs";
import { join } from "node:path";
import { normalizePci } from "@burnwatch/contract";
import type { Adapter } from "../../api.ts";
import { formatUuid, readText } from "../native.ts";
import { CudaError, type Driver, receiveHandle, receiveInt } from "./driver.ts";

const attributes = {
  clockKilohertz: 13,
  multiprocessors: 16,
  integrated: 18,
  memoryClockKilohertz: 36,
  memoryBusBits: 37,
  l2Bytes: 38,
  major: 75,
  minor: 76,
  mpsEnabled: 133,
};

/** What shares the card among programs. Older drivers do not say whether MPS does, so there its traces count. */
function sharingLayer(mpsEnabled: () => number): Adapter["sharedBy"] {
  const { env } = process;
  let underMps: boolean;
  try {
    underMps = mpsEnabled() === 1;
  } catch (error) {
    if (!(error instanceof CudaError)) throw error;
    const controlPipe = join(env.CUDA_MPS_PIPE_DIRECTORY ?? "/tmp/nvidia-mps", "control");
    underMps = env.CUDA_MPS_ACTIVE_THREAD_PERCENTAGE !== undefined || existsSync(controlPipe);
  }
  if (underMps) return "MPS";
  return Object.keys(env).some((name) => name.startsWith("CUDA_DEVICE_MEMORY_LIMIT")) ? "HAMi" : undefined;
}

function describe(driver: Driver, device: number): Adapter {
  const attribute = (name: keyof typeof attributes) =>
    receiveInt((value) => driver.cuDeviceGetAttribute(value, attributes[name], device));
  const receiveBytes = (length: number, call: (target: Buffer) => unknown) => {
    const target = Buffer.alloc(length);
    call(target);
    return target;
  };
  const own = receiveBytes(16, (uuid) => driver.cuDeviceGetUuid_v2(uuid, device));
  // The older call answers with the board's UUID, which differs only for a MIG slice.
  const board = receiveBytes(16, (uuid) => driver.cuDeviceGetUuid(uuid, device));
  const wholeCard = own.equals(board);
  const version = receiveInt(driver.cuDriverGetVersion);
  const model = readText(receiveBytes(256, (name) => driver.cuDeviceGetName(name, name.length, device)));
  return {
    backend: "cuda",
    kind: "gpu",
    model,
    vendor: "nvidia",
    uuid: `${wholeCard ? "GPU" : "MIG"}-${formatUuid(own)}`,
    pci: normalizePci(readText(receiveBytes(32, (text) => driver.cuDeviceGetPCIBusId(text, text.length, device)))),
    driver: `CUDA ${Math.floor(version / 1000)}.${(version % 1000) / 10}`,
    memoryBytes: Number(receiveHandle((bytes) => driver.cuDeviceTotalMem_v2(bytes, device))),
    unifiedMemory: attribute("integrated") === 1,
    sharedBy: sharingLayer(() => attribute("mpsEnabled")),
    hardware: {
      model,
      architecture: attribute("major") * 10 + attribute("minor"),
      sms: attribute("multiprocessors"),
      maxClockHertz: attribute("clockKilohertz") * 1e3,
      // Data moves on both edges of the memory clock.
      memoryBytesPerSecond: (2 * attribute("memoryClockKilohertz") * 1e3 * attribute("memoryBusBits")) / 8,
      memoryBusBits: attribute("memoryBusBits"),
      l2Bytes: attribute("l2Bytes"),
    },
  };
}

/** Starts the driver and lists the cards that it shows to this process. Opens no context on any of them. */
export function listCards(driver: Driver): { device: number; adapter: Adapter }[] {
  driver.cuInit(0);
  return Array.from({ length: receiveInt(driver.cuDeviceGetCount) }, (_, ordinal) => {
    const device = receiveInt((target) => driver.cuDeviceGet(target, ordinal));
    return { device, adapter: describe(driver, device) };
  });
}

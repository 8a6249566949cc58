import { UsageError } from "@burnwatch/contract";
import type { Hardware } from "../../api.ts";
import { roundUp } from "../../device/device.ts";
import { nearMemoryPeak } from "../../device/peaks.ts";
import { looping } from "../../device/slices.ts";
import type { Workload } from "../workload.ts";
import { type Level, rereadLoop } from "./reread.ts";
import { chunkBytes, sharedBytes } from "./reread-kernels.ts";
import { formatBytes } from "./size.ts";

/** A quarter stays in the cache even where each half of the chip keeps its own copy. */
const l2WorkingSet = (hardware: Hardware | undefined) => roundUp((hardware?.l2Bytes ?? 2 ** 21) / 4, chunkBytes);

function cacheWorkload(level: Exclude<Level, "global">, description: string): Workload {
  const name = `memory-${level}`;
  return {
    name,
    description,
    unit: "B/s",
    variants: [""],
    comparable: true,
    inStep: false,
    sweep: [],
    implementations: ["ptx", "wgsl"],
    checkProblem() {
      throw new UsageError(`${name} chooses its own size; memory-global:read takes any working set`);
    },
    async prepare(setting) {
      const { device, hardware } = setting;
      const bytes = level === "l2" ? l2WorkingSet(hardware) : sharedBytes;
      const perSm = level === "l2" ? {} : { units: hardware?.sms, ...nearMemoryPeak(hardware, level) };
      return { ...looping(device, await rereadLoop(setting, level, bytes)), problem: formatBytes(bytes), ...perSm };
    },
  };
}

export const cacheWorkloads = [
  cacheWorkload("l1", "Read bandwidth of the L1 caches"),
  cacheWorkload("shared", "Read bandwidth of shared (workgroup) memory"),
  cacheWorkload("l2", "Read bandwidth of the L2 cache"),
];

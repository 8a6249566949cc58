import { cpus, totalmem } from "node:os";
import { slotUuid } from "@burnwatch/contract";
import type { Adapter, Survey } from "../../api.ts";
import { CpuDevice } from "./device.ts";

export async function survey(): Promise<Survey> {
  const adapter: Adapter = {
    backend: "cpu",
    kind: "cpu",
    model: cpus()[0]?.model.trim() || "CPU",
    vendor: "other",
    uuid: slotUuid("cpu"),
    memoryBytes: totalmem(),
    unifiedMemory: true,
  };
  return { backend: "cpu", adapters: [adapter], libraries: [], problems: [] };
}

export const open = async (adapter: Adapter) => new CpuDevice(adapter);

import type { CardReadings } from "@burnwatch/contract";
import { computeProcesses } from "../nvidia.ts";
import type { Device } from "./device.ts";
import { status } from "./library.ts";

/** The layout of `nvmlProcessInfo_v2_t`. */
const entry = { pid: 0, memory: 8, size: 24 };
/** Room to spare, so that a driver with longer entries cannot overrun the buffer. */
const roomPerEntry = 32;
const notAvailable = 2n ** 64n - 1n;

type Listed = CardReadings["computeProcesses"];

async function list(device: Device, kind: "Compute" | "Graphics", room = 32): Promise<Listed> {
  const count = Buffer.alloc(4);
  count.writeUInt32LE(room);
  const entries = Buffer.alloc(room * roomPerEntry);
  // The older call first: in early releases of driver 535, the newer one writes entries of 32 bytes.
  const code = await device.call([`${kind}RunningProcesses_v2`, `${kind}RunningProcesses_v3`], count, entries);
  const length = count.readUInt32LE();
  if (code === status.insufficientSize && length > room) return list(device, kind, 2 * length);
  if (!device.check(code)) return undefined;
  return Array.from({ length }, (_, index) => {
    const memory = entries.readBigUInt64LE(index * entry.size + entry.memory);
    const pid = entries.readUInt32LE(index * entry.size + entry.pid);
    return { pid, memoryBytes: memory === notAvailable ? undefined : Number(memory) };
  });
}

export async function readProcesses(device: Device, card: Parameters<typeof computeProcesses>[1]): Promise<Listed> {
  const computing = await list(device, "Compute");
  if (!computing) return undefined;
  const drawing = (await list(device, "Graphics")) ?? [];
  const draws = new Set(drawing.map(({ pid }) => pid));
  const clients = [
    ...computing.map((client) => ({ ...client, compute: true, graphics: draws.has(client.pid) })),
    ...drawing.map((client) => ({ ...client, compute: false, graphics: true })),
  ];
  return computeProcesses(clients, card);
}

// Memory that the arithmetic steps do not need holds a pattern meanwhile, which shows cells that leak while the card is hot.
import { release } from "node:os";
import type { Mismatch, Work } from "@burnwatch/contract";
import { Arena } from "../../device/arena.ts";
import type { Device } from "../../device/device.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { prepareSweeper, randomContents } from "./sweeper.ts";

const mebibyte = 2 ** 20;

/** Windows, and so WSL2, moves idle memory to the host, and a card that shares its memory would starve the others. */
function mayHold({ adapter: { kind, unifiedMemory, sharedBy } }: Device): boolean {
  return kind === "gpu" && !unifiedMemory && !sharedBy && process.platform === "linux" && !/microsoft/i.test(release());
}

async function bytesToHold(device: Device): Promise<number> {
  const [free = 0, total = 0] = [await device.freeBytes(), device.adapter.memoryBytes];
  // A GEMM takes up to a quarter of the memory, beside its library.
  const spare = free - total / 4 - Math.min(2 ** 31, total / 4);
  return Math.floor(Math.min(free / 2, spare) / mebibyte) * mebibyte;
}

export interface Retention {
  /** Checks the pattern, and frees its memory. */
  readBack(): Promise<{ retained: Work["retained"]; mismatches: Mismatch[] }>;
}

export async function keepPattern(
  device: Device,
  submit: () => Promise<number>,
  seed: number,
): Promise<Retention | undefined> {
  const bytes = mayHold(device) ? await bytesToHold(device) : 0;
  if (bytes <= 0) return undefined;
  const arena = new Arena(device);
  const partBytes = Math.min(2 ** 30, device.maxBufferBytes);
  const sweeper = await prepareSweeper(device, arena, partBytes);
  const pattern = randomContents(seed, 0);
  const parts: DeviceBuffer[] = [];
  for (let start = 0; start < bytes; start += partBytes) {
    const buffer = await arena.allocate(Math.min(partBytes, bytes - start));
    sweeper.write(buffer, { seed, write: pattern, part: parts.push(buffer) - 1 });
    await submit();
  }
  const writtenAt = performance.now();

  async function readBack() {
    const seconds = (performance.now() - writtenAt) / 1000;
    for (const [part, buffer] of parts.entries()) {
      sweeper.read(buffer, { seed, read: pattern, part });
      await submit();
    }
    const judge = sweeper.check();
    await submit();
    arena.free();
    const held = `in memory that had held its pattern for ${seconds.toFixed(0)} s`;
    return {
      retained: { bytes, seconds },
      mismatches: judge().map((each) => ({ ...each, message: `${held}, ${each.message}` })),
    };
  }
  return { readBack };
}

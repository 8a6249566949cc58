import { randomWord } from "../../device/mix.ts";
import type { Loop } from "../../device/slices.ts";
import type { Setting } from "../workload.ts";
import { chunkBytes, fillChunks, rereadGlobal, rereadL2, rereadShared } from "./reread-kernels.ts";
import { prepareTally } from "./tally.ts";

export type Level = "l1" | "shared" | "l2" | "global";

/** Reads `bytes` over and over, with new contents in each slice. */
export async function rereadLoop(
  { device, arena, hardware, seed }: Setting,
  level: Level,
  bytes: number,
): Promise<Loop> {
  const isGpu = device.adapter.kind === "gpu";
  const blocks = isGpu ? 64 * (hardware?.sms ?? 64) : 16;
  // Enough for a launch to last a millisecond or two on a large card.
  const passes = isGpu && (level === "l1" || level === "shared") ? 1024 : 256;
  const chunks = bytes / chunkBytes;
  const tally = await prepareTally(device, arena);
  const source = await arena.allocate(bytes);
  const fill = await device.compile(fillChunks);
  const launch = await (level === "shared"
    ? device.compile(rereadShared)
    : device.compile(level === "l2" ? rereadL2 : rereadGlobal));

  const amountPerRepeat = blocks * passes * chunkBytes;
  let slices = 0;
  return {
    amountPerRepeat,
    enqueue(repeats) {
      const reread = { chunks, passes, seed: randomWord(seed, slices++) };
      if (level !== "shared") fill(chunks, { sink: source, ...reread });
      for (let repeat = 0; repeat < repeats; repeat++) {
        launch(tally.expect(blocks), { source, tally: tally.buffer, ...reread });
      }
      const judge = tally.check();
      return () => ({ amount: repeats * amountPerRepeat, checks: repeats, mismatches: judge(), covered: true });
    },
  };
}

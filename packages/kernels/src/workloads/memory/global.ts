import type { Adapter } from "../../api.ts";
import { type Loop, looping } from "../../device/slices.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";
import { rereadLoop } from "./reread.ts";
import { chunkBytes } from "./reread-kernels.ts";
import { formatBytes, parseBytes } from "./size.ts";
import { prepareSweeper, randomContents } from "./sweeper.ts";

/** One sweep over less than this is over too soon to measure anything but the launch. */
const smallestSweptBytes = 2 ** 28;

/** Far beyond any cache, yet a small share of the card, and a smaller one where the memory is the host's. */
function defaultBytes({ kind, memoryBytes = 2 ** 32, unifiedMemory }: Adapter): number {
  if (kind !== "gpu") return 2 ** 26;
  return Math.min(2 ** 30, 2 ** Math.floor(Math.log2(memoryBytes / (unifiedMemory ? 16 : 5))));
}

async function sweepLoop({ device, arena, request: { variant }, seed }: Setting, bytes: number): Promise<Loop> {
  const sweeper = await prepareSweeper(device, arena);
  let current = await arena.allocate(bytes);
  let spare = variant === "copy" ? await arena.allocate(bytes) : current;
  let generation = 0;
  const contents = () => randomContents(seed, generation);
  const readCurrent = () => sweeper.read(current, { seed, read: contents() });
  sweeper.write(current, { seed, write: contents() });

  function rewrite(): void {
    const read = contents();
    generation++;
    if (variant === "write") sweeper.write(current, { seed, write: contents() });
    else sweeper.copy(current, spare, { seed, read, write: contents() });
    [current, spare] = [spare, current];
  }

  const repeat = variant === "read" ? readCurrent : rewrite;
  const amountPerRepeat = variant === "copy" ? 2 * bytes : bytes;
  let repeatsQueued = 0;
  return {
    amountPerRepeat,
    enqueue(repeats) {
      for (let count = 0; count < repeats; count++) repeat();
      // Only a read can check a write, so a slice of writes ends with one read, whose bytes count like the others.
      const extraReads = variant === "write" ? 1 : 0;
      if (extraReads) readCurrent();
      const judge = sweeper.check();
      repeatsQueued += repeats;
      // Each copy checks the one before it.
      const covered = repeatsQueued > 1;
      const amount = (repeats + extraReads) * amountPerRepeat;
      return () => ({ amount, checks: extraReads || repeats, mismatches: judge(), covered });
    },
  };
}

async function prepare(setting: Setting): Promise<Prepared> {
  const { device, hardware, request, implementation } = setting;
  const asked = request.problem === undefined ? undefined : parseBytes(request.problem);
  const bytes = asked ?? Math.min(defaultBytes(device.adapter), device.maxBufferBytes);
  const cacheable = asked !== undefined && asked < smallestSweptBytes;
  const rereads = cacheable && request.variant === "read" && bytes % chunkBytes === 0 && implementation !== "js";
  const loop = await (rereads ? rereadLoop(setting, "global", bytes) : sweepLoop(setting, bytes));
  const peak = cacheable ? undefined : hardware?.memoryBytesPerSecond;
  return { ...looping(device, loop), problem: formatBytes(bytes), peak };
}

export const memoryGlobal: Workload = {
  name: "memory-global",
  description: "Bandwidth of the card's main memory; a copy counts the bytes read and the bytes written",
  unit: "B/s",
  variants: ["read", "write", "copy"],
  comparable: true,
  inStep: false,
  sweep: [14, 16, 17, 18, 19, 20, 22, 23, 24, 25, 26, 27, 28, 30].map((power) => formatBytes(2 ** power)),
  implementations: ["ptx", "wgsl", "js"],
  checkProblem: parseBytes,
  prepare,
};

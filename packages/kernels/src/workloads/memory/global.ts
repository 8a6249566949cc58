import type { Adapter } from "../../api.ts";
import { randomWord } from "../../device/mix.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";
import { formatBytes, parseBytes } from "./size.ts";
import { prepareSweeper } from "./sweeper.ts";

/** Far beyond any cache, yet a small share of the card, and a smaller one where the memory is the host's. */
function defaultBytes({ kind, memoryBytes = 2 ** 32, unifiedMemory }: Adapter): number {
  if (kind !== "gpu") return 2 ** 26;
  return Math.min(2 ** 30, 2 ** Math.floor(Math.log2(memoryBytes / (unifiedMemory ? 16 : 5))));
}

async function prepare({ device, arena, hardware, request, seed }: Setting): Promise<Prepared> {
  const { variant, problem } = request;
  const bytes = problem ? parseBytes(problem) : Math.min(defaultBytes(device.adapter), device.maxBufferBytes);
  const sweeper = await prepareSweeper(device, arena, seed);
  let current = await arena.allocate(bytes);
  let spare = variant === "copy" ? await arena.allocate(bytes) : current;
  let generation = 0;
  const key = () => randomWord(seed, generation);
  sweeper.write(current, key());

  function repeat(): void {
    const readKey = key();
    if (variant === "read") {
      sweeper.read(current, readKey);
      return;
    }
    generation++;
    if (variant === "write") sweeper.write(current, key());
    else sweeper.copy(current, spare, readKey, key());
    [current, spare] = [spare, current];
  }

  const amountPerRepeat = variant === "copy" ? 2 * bytes : bytes;
  let repeatsQueued = 0;
  return {
    problem: formatBytes(bytes),
    amountPerRepeat,
    peak: hardware?.memoryBytesPerSecond,
    enqueue(repeats) {
      for (let count = 0; count < repeats; count++) repeat();
      // Only a read can check a write, so a slice of writes ends with one read, whose bytes count like the others.
      const extraReads = variant === "write" ? 1 : 0;
      if (extraReads) sweeper.read(current, key());
      const judge = sweeper.check();
      repeatsQueued += repeats;
      // Each copy checks the one before it.
      const covered = repeatsQueued > 1;
      const amount = (repeats + extraReads) * amountPerRepeat;
      return () => ({ amount, checks: extraReads || repeats, mismatches: judge(), covered });
    },
  };
}

export const memoryGlobal: Workload = {
  name: "memory-global",
  description: "Bandwidth of the card's main memory; a copy counts the bytes read and the bytes written",
  unit: "B/s",
  variants: ["read", "write", "copy"],
  comparable: true,
  inStep: false,
  sweep: [],
  implementations: ["ptx", "wgsl", "js"],
  checkProblem: parseBytes,
  prepare,
};

// A stream becomes one or more kernels. Each keeps a digest for every word that it loads or computes, so the first digest
// that is wrong names the operation.
import type { Device } from "../../device/device.ts";
import type { Kernel } from "../../device/kernel.ts";
import { golden } from "../../device/mix.ts";
import type { Operands, Word } from "./operands.ts";
import { exact, type Operation, type Stream, wordIn } from "./operation.ts";

/** A step is `rotate(digest x factor + result)`, which loses no bit of either. From 0, one step gives the result back. */
export const digestStep = { factor: golden, rotation: 13 };
export const resultIn = (digest: number): number =>
  ((digest >>> digestStep.rotation) | (digest << (32 - digestStep.rotation))) >>> 0;

/** A thread's first word says where and in which launch it ran, with the SM in its low bits. Its digests follow. */
export const placeBits = { warp: 9, stamp: 16 };
export const mostSms = 2 ** placeBits.warp;

export const streamSignature = {
  reads: { operands: "u32" },
  writes: { digests: "u32", scratch: "atomic<u32>" },
  params: ["first", "turns", "stamp"],
} as const;
export type StreamKernel = Kernel<"operands", "digests" | "scratch", "first" | "turns" | "stamp">;

/** One kernel's part of a stream. */
export interface Program {
  name: string;
  stream: Stream;
  operations: Operation[];
  /** For each digest, its operation. */
  owners: Operation[];
}

/** How the streams are written for one backend, and laid over its card. */
export interface Dialect {
  streams: Stream[];
  blocks: number;
  /** Threads that lie this far apart must agree. */
  period: number;
  /** Where a thread can tell which SM and scheduler it is on: how many there are of each. */
  geometry?: { sms: number; schedulers: number };
  /** What the card has, and no stream tests. */
  gaps: string[];
  load: { instruction: string; code(word: Word): string };
  kernelOf(program: Program): StreamKernel;
}
export type DialectFor = (device: Device, table: Operands, sms: number | undefined) => Dialect;

/** With the operands and what a division needs, this many digests fit in 64 registers. */
const usualWords = 26;

export function programsOf(stream: Stream, { load }: Pick<Dialect, "load">): Program[] {
  const loadOf = (word: Word): Operation => ({
    ...exact(load.instruction, [], load.code(word), (lane) => [wordIn(lane, word)]),
    results: [word],
  });
  function withLoads(earlier: Operation[], operation: Operation): Operation[] {
    const missing = [...new Set(operation.operands.flat())].filter((word) =>
      earlier.every(({ results }) => results[0] !== word),
    );
    return [...earlier, ...missing.map(loadOf), operation];
  }
  const ownersOf = (operations: Operation[]) => operations.flatMap((each) => each.results.map(() => each));

  const parts: Operation[][] = [];
  for (const operation of stream.operations) {
    const longer = withLoads(parts.at(-1) ?? [], operation);
    if (parts.length > 0 && ownersOf(longer).length <= (stream.mostWords ?? usualWords)) parts.splice(-1, 1, longer);
    else parts.push(withLoads([], operation));
  }
  return parts.map((operations, part) => ({
    name: `silicon_${stream.name}_${part}`,
    stream,
    operations,
    owners: ownersOf(operations),
  }));
}

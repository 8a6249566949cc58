import type { Arena } from "../../device/arena.ts";
import { blocksFor, type Device } from "../../device/device.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { randomWord } from "../../device/mix.ts";
import { copySweep, patterns, readSweep, rewriteSweep, vectorsPerThread, writeSweep } from "./sweep-kernels.ts";
import { prepareTally } from "./tally.ts";

/** What a buffer holds. */
export interface Contents {
  pattern: number;
  key: number;
}

/** What to expect and what to leave behind. Both share the seed of the random pattern. */
interface Sweep {
  seed: number;
  read?: Contents;
  write?: Contents;
  part?: number;
  descending?: boolean;
}

const nothing: Contents = { pattern: patterns.uniform, key: 0 };

/** Random contents, of which no word is the same in the next generation. */
export const randomContents = (seed: number, generation: number): Contents => ({
  pattern: patterns.random,
  key: randomWord(seed, generation),
});

/** Queues sweeps over buffers, and judges what they found. */
export async function prepareSweeper(device: Device, arena: Arena, partBytes?: number) {
  const launchRead = await device.compile(readSweep);
  const launchWrite = await device.compile(writeSweep);
  const launchCopy = await device.compile(copySweep);
  const launchRewrite = await device.compile(rewriteSweep);
  const tally = await prepareTally(device, arena, partBytes);

  const blocksOver = ({ bytes }: DeviceBuffer) => tally.expect(blocksFor(bytes / 16 / vectorsPerThread, readSweep));
  const argumentsOf = (
    { bytes }: DeviceBuffer,
    { seed, read = nothing, write = nothing, part = 0, descending }: Sweep,
  ) => ({
    tally: tally.buffer,
    vectors: bytes / 16,
    part,
    seed,
    descending: descending ? 1 : 0,
    readPattern: read.pattern,
    readKey: read.key,
    writePattern: write.pattern,
    writeKey: write.key,
  });

  return {
    read: (source: DeviceBuffer, sweep: Sweep) =>
      launchRead(blocksOver(source), { source, ...argumentsOf(source, sweep) }),
    write: (sink: DeviceBuffer, sweep: Sweep) => launchWrite(blocksOver(sink), { sink, ...argumentsOf(sink, sweep) }),
    rewrite: (sink: DeviceBuffer, sweep: Sweep) =>
      launchRewrite(blocksOver(sink), { sink, ...argumentsOf(sink, sweep) }),
    copy: (source: DeviceBuffer, sink: DeviceBuffer, sweep: Sweep) =>
      launchCopy(blocksOver(source), { source, sink, ...argumentsOf(source, sweep) }),
    check: tally.check,
  };
}

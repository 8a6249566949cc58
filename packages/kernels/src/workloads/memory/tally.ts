// Memory kernels check as they go, and note what they find in a tally. tally.cuh has the CUDA spelling.
import { counted, type Mismatch } from "@burnwatch/contract";
import type { Arena } from "../../device/arena.ts";
import type { Device } from "../../device/device.ts";

/**
 * The header holds the count of wrong words, the blocks that ran, and every bit that was wrong in any word. Each of the
 * first wrong words then has a record: its part of the memory, its vector, its word in that, and its wrong bits.
 */
const headerWords = 4;
const records = 1024;
const listedWords = 4;

export const tallyWgsl = /* wgsl */ `
fn note_wrong_words(part: u32, index: u32, wrong_bits: vec4u) {
  for (var word = 0u; word < 4; word++) {
    if (wrong_bits[word] == 0) { continue; }
    atomicOr(&tally[2], wrong_bits[word]);
    let record = atomicAdd(&tally[0], 1);
    if (record >= ${records}) { continue; }
    let fields = vec4u(part, index, word, wrong_bits[word]);
    for (var field = 0u; field < 4; field++) { atomicStore(&tally[${headerWords} + 4 * record + field], fields[field]); }
  }
}

fn note_block(lane: u32) { if (lane == 0) { atomicAdd(&tally[1], 1); } }`;

const hex = (value: number) => `0x${value.toString(16).padStart(8, "0")}`;

interface WrongWord {
  offset: number;
  bits: number;
}

/** One bit points to a data line, and a stride to a row, a bank or an address line. */
function summary(words: WrongWord[]): string {
  const counts = Array.from({ length: 32 }, (_, bit) => ({
    bit,
    count: words.filter(({ bits }) => (bits >>> bit) & 1).length,
  }));
  const bits = counts.filter(({ count }) => count > 0).sort((first, second) => second.count - first.count);
  const commonest = bits.slice(0, listedWords).map(({ bit, count }) => `${count} in bit ${bit}`);
  const others = bits.length > listedWords ? `, and ${counted(bits.length - listedWords, "other bit")}` : "";
  const divisor = (left: number, right: number): number => (right ? divisor(right, left % right) : left);
  const stride = words.reduce((common, { offset }) => divisor(common, Math.abs(offset - (words[0]?.offset ?? 0))), 0);
  const apart =
    stride === 0 ? "all at one offset" : stride > 4 ? `all a multiple of ${stride} bytes apart` : "at no common stride";
  return `${commonest.join(", ")}${others}; ${apart}`;
}

function describeErrors(tally: Uint32Array, partBytes: number): string {
  const [wrong = 0, , allBits = 0] = tally;
  const words = Array.from({ length: Math.min(wrong, records) }, (_, record): WrongWord => {
    const [part = 0, index = 0, word = 0, bits = 0] = tally.subarray(headerWords + 4 * record);
    return { offset: part * partBytes + 16 * index + 4 * word, bits };
  });
  const places = words.slice(0, listedWords).map(({ offset, bits }) => `bits ${hex(bits)} at offset ${hex(offset)}`);
  const rest = wrong > listedWords ? `, and more, all within bits ${hex(allBits)}` : "";
  const sums = wrong > 1 ? `; of ${wrong > records ? `the first ${records}` : "these"}, ${summary(words)}` : "";
  return `${counted(wrong, "wrong word")}: ${places.join(", ")}${rest}${sums}`;
}

/** `partBytes` is the size of each buffer, where the memory under test is several. */
export async function prepareTally(device: Device, arena: Arena, partBytes = 0) {
  const buffer = await arena.allocate(4 * (headerWords + 4 * records));
  device.clear(buffer);
  let blocksQueued = 0;

  return {
    buffer,
    /** Gives the blocks to launch, and expects that many to report. */
    expect(blocks: number): number {
      blocksQueued += blocks;
      return blocks;
    },
    /** Covers the kernels queued since the last call. */
    check(): () => Mismatch[] {
      const readback = device.read(buffer, 0, buffer.bytes);
      device.clear(buffer);
      const expectedBlocks = blocksQueued;
      blocksQueued = 0;
      return () => {
        const words = new Uint32Array(readback());
        if (words[2] !== 0) return [{ check: "pattern", message: describeErrors(words, partBytes) }];
        if (words[1] === expectedBlocks) return [];
        return [{ check: "pattern", message: `${words[1]} of ${expectedBlocks} thread blocks ran` }];
      };
    },
  };
}

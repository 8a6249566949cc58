// A sweep goes once over a buffer of 16-byte vectors, each a function of its index XORed with a key. It checks what it
// reads and writes with another key, so a write that never lands shows in the next read.

import { defineKernel } from "../../device/kernel.ts";
import { golden, mixWgsl } from "../../device/mix.ts";
import { unroll } from "../../device/unroll.ts";
import { geometry } from "../../generated/geometry.ts";
import { tallyWgsl } from "./tally.ts";

const sweepThreads = geometry.sweep.SWEEP_THREADS;
/** Loaded before the first is used, to keep enough reads in flight. */
export const vectorsPerThread = geometry.sweep.VECTORS_PER_THREAD;

export const patterns = {
  random: 0,
  /** Each word holds its own address, so two addresses that reach one cell show. */
  address: 1,
  /** Every word is the key. */
  uniform: 2,
} as const;

/** `part` numbers the buffer, where the memory under test is several. */
const params = ["vectors", "part", "seed", "descending", "readPattern", "readKey", "writePattern", "writeKey"] as const;

const lanes = [1, golden, 0x85ebca6b, 0xc2b2ae35];

const declarations = /* wgsl */ `${mixWgsl}${tallyWgsl}

fn contents(pattern: u32, key: u32, index: u32) -> vec4u {
  let random = random_word(p.seed + p.part, index) * vec4u(${lanes.join(", ")});
  let address = (4 * index + vec4u(0, 1, 2, 3)) ^ vec4u(p.part * golden);
  let uniform_or_address = select(vec4u(), address, pattern == ${patterns.address});
  return select(uniform_or_address, random, pattern == ${patterns.random}) ^ vec4u(key);
}

fn index_at(position: u32) -> u32 { return select(position, p.vectors - 1 - position, p.descending != 0); }

fn verify(index: u32, actual: vec4u) {
  let wrong_bits = actual ^ contents(p.readPattern, p.readKey, index);
  if (any(wrong_bits != vec4u())) { note_wrong_words(p.part, index, wrong_bits); }
}`;

function wgsl(source: string | undefined, sink: string | undefined) {
  const eachVector = (buffer: string | undefined, line: (position: string, value: string) => string) =>
    unroll(buffer ? vectorsPerThread : 0, (part) => line(`first + ${part * sweepThreads}`, `value${part}`));
  const written = (at: string) => `contents(p.writePattern, p.writeKey, index_at(${at}))`;
  const main = /* wgsl */ `
      for (var first = block * ${sweepThreads * vectorsPerThread} + lane; first < p.vectors; first += threads * ${vectorsPerThread}) {
      ${eachVector(source, (at, value) => `let ${value} = ${source}[index_at(min(${at}, p.vectors - 1))];`)}
      ${eachVector(source, (at, value) => `if (${at} < p.vectors) { verify(index_at(${at}), ${value}); }`)}
      ${eachVector(sink, (at) => `if (${at} < p.vectors) { ${sink}[index_at(${at})] = ${written(at)}; }`)}
      }
      note_block(lane);`;
  return { declarations, main };
}

const shared = { threads: sweepThreads, params, cuda: { module: "sweep" } };

export const readSweep = defineKernel({
  ...shared,
  name: "read_sweep",
  reads: { source: "vec4u" },
  writes: { tally: "atomic<u32>" },
  wgsl: wgsl("source", undefined),
});

export const writeSweep = defineKernel({
  ...shared,
  name: "write_sweep",
  reads: {},
  writes: { sink: "vec4u", tally: "atomic<u32>" },
  wgsl: wgsl(undefined, "sink"),
});

export const copySweep = defineKernel({
  ...shared,
  name: "copy_sweep",
  reads: { source: "vec4u" },
  writes: { sink: "vec4u", tally: "atomic<u32>" },
  wgsl: wgsl("source", "sink"),
});

export const rewriteSweep = defineKernel({
  ...shared,
  name: "rewrite_sweep",
  reads: {},
  writes: { sink: "vec4u", tally: "atomic<u32>" },
  wgsl: wgsl("sink", "sink"),
});

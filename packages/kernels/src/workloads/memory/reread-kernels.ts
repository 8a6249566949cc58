// Blocks read a small working set over and over, a chunk at a time. At the rate of an L1 cache there is no time to
// compare each word, so a thread adds up its 16 words of a chunk, and looks closer only if the sum is wrong.

import { defineKernel } from "../../device/kernel.ts";
import { mixWgsl } from "../../device/mix.ts";
import { unroll } from "../../device/unroll.ts";
import { geometry } from "../../generated/geometry.ts";
import { tallyWgsl } from "./tally.ts";

const threads = geometry.reread.REREAD_THREADS;
const vectorsPerThread = geometry.reread.TURNS;
const chunkVectors = threads * vectorsPerThread;
export const chunkBytes = 16 * chunkVectors;
/** The most that WebGPU promises a block. */
export const sharedBytes = 2 * chunkBytes;

const params = ["chunks", "seed", "passes"] as const;

// A thread's words are the first 16 odd multiples of one number, which add up to 256 times that number.
const contentsWgsl = /* wgsl */ `${mixWgsl}

fn base_of(chunk: u32, lane: u32) -> u32 { return ((chunk * ${threads} + lane) ^ p.seed) * golden; }
fn vector_of(base: u32, turn: u32) -> vec4u { return base * (8 * turn + vec4u(1, 3, 5, 7)); }`;

const indexOf = (turn: number) => `chunk * ${chunkVectors} + lane + ${turn * threads}`;

const fillChunk = (array: string) =>
  unroll(vectorsPerThread, (turn) => `${array}[${indexOf(turn)}] = vector_of(base_of(chunk, lane), ${turn});`);

const reread = (array: string) => /* wgsl */ `
      var chunk = mix_bits(block) % p.chunks;
      for (var left = p.passes; left > 0; left--) {
      ${unroll(vectorsPerThread, (turn) => `let value${turn} = ${array}[${indexOf(turn)}];`)}
      let sums = value0 + value1 + value2 + value3;
      let base = base_of(chunk, lane);
      if (sums.x + sums.y + sums.z + sums.w != 256 * base) {
      ${unroll(vectorsPerThread, (turn) => `note_wrong_words(0, ${indexOf(turn)}, value${turn} ^ vector_of(base, ${turn}));`)}
      }
      chunk = select(chunk + 1, 0, chunk + 1 == p.chunks);
      }
      note_block(lane);`;

const shared = { threads, params, cuda: { module: "reread" } };

export const fillChunks = defineKernel({
  ...shared,
  name: "fill_chunks",
  reads: {},
  writes: { sink: "vec4u" },
  wgsl: { declarations: contentsWgsl, main: `let chunk = block;\n      ${fillChunk("sink")}` },
});

/** Through every cache. */
export const rereadGlobal = defineKernel({
  ...shared,
  name: "reread_global",
  reads: { source: "vec4u" },
  writes: { tally: "atomic<u32>" },
  wgsl: { declarations: contentsWgsl + tallyWgsl, main: reread("source") },
});

/** Past the L1 cache. WGSL cannot ask for that, and relies on a working set that is far too large for it. */
export const rereadL2 = { ...rereadGlobal, name: "reread_l2" };

export const rereadShared = defineKernel({
  ...shared,
  name: "reread_shared",
  reads: {},
  writes: { tally: "atomic<u32>" },
  cuda: { module: "reread", sharedBytes },
  wgsl: {
    declarations: `${contentsWgsl}${tallyWgsl}\nvar<workgroup> held: array<vec4u, ${sharedBytes / 16}>;`,
    main: /* wgsl */ `
      for (var chunk = 0u; chunk < p.chunks; chunk++) {
      ${fillChunk("held")}
      }
      workgroupBarrier();${reread("held")}`,
  },
});

// A sweep goes once over a buffer of 16-byte vectors, each a function of its index XORed with a key. It checks what it
// reads and writes with another key, so a write that never lands shows in the next read.
import { defineKernel } from "../../device/kernel.ts";
import { golden, mixWgsl, randomWord } from "../../device/mix.ts";

export const sweepThreads = 256;
/** Loaded before the first is used, to keep enough reads in flight. */
export const vectorsPerThread = 4;

/** A tally holds the wrong words, the groups that ran, then vector index, word, expected and actual of the first few. */
export const tallyHeader = 4;
export const tallyRecords = 4;

const params = ["vectors", "seed", "readKey", "writeKey"] as const;
type Sweep = Record<(typeof params)[number], number> & { tally: Uint32Array };

const lanes = [1, golden, 0x85ebca6b, 0xc2b2ae35];

const declarations = /* wgsl */ `${mixWgsl}

fn pattern(index: u32) -> vec4u { return random_word(p.seed, index) * vec4u(${lanes.join(", ")}); }

fn verify(index: u32, actual: vec4u) {
  let expected = pattern(index) ^ vec4u(p.readKey);
  if (all(actual == expected)) { return; }
  for (var word = 0u; word < 4; word++) {
    if (actual[word] == expected[word]) { continue; }
    let record = atomicAdd(&tally[0], 1);
    if (record >= ${tallyRecords}) { continue; }
    let fields = vec4u(index, word, expected[word], actual[word]);
    for (var field = 0u; field < 4; field++) { atomicStore(&tally[${tallyHeader} + 4 * record + field], fields[field]); }
  }
}`;

function wgsl(reading: boolean, writing: boolean) {
  const eachVector = (enabled: boolean, line: (index: string, value: string) => string) =>
    Array.from({ length: enabled ? vectorsPerThread : 0 }, (_, part) =>
      line(`first + ${part * sweepThreads}`, `value${part}`),
    ).join("\n        ");
  const main = /* wgsl */ `
      for (var first = group * ${sweepThreads * vectorsPerThread} + lane; first < p.vectors; first += threads * ${vectorsPerThread}) {
        ${eachVector(reading, (index, value) => `let ${value} = source[min(${index}, p.vectors - 1)];`)}
        ${eachVector(reading, (index, value) => `if (${index} < p.vectors) { verify(${index}, ${value}); }`)}
        ${eachVector(writing, (index) => `if (${index} < p.vectors) { sink[${index}] = pattern(${index}) ^ vec4u(p.writeKey); }`)}
      }
      if (lane == 0) { atomicAdd(&tally[1], 1); }`;
  return { declarations, main };
}

function sweepOnHost({ vectors, seed, readKey, writeKey, tally }: Sweep, source?: Uint32Array, sink?: Uint32Array) {
  let wrong = tally[0] as number;
  for (let index = 0; index < vectors; index++) {
    const random = randomWord(seed, index);
    for (let word = 0; word < 4; word++) {
      const pattern = Math.imul(random, lanes[word] as number);
      const actual = source ? (source[4 * index + word] as number) | 0 : pattern ^ readKey;
      if (actual !== (pattern ^ readKey) && wrong++ < tallyRecords) {
        tally.set([index, word, pattern ^ readKey, actual], tallyHeader + 4 * (wrong - 1));
      }
      if (sink) sink[4 * index + word] = pattern ^ writeKey;
    }
  }
  tally.set([wrong, (tally[1] as number) + 1]);
}

const shared = { threads: sweepThreads, params, cuda: { module: "sweep" } };

export const readSweep = defineKernel({
  ...shared,
  name: "read_sweep",
  reads: { source: "vec4u" },
  writes: { tally: "atomic<u32>" },
  wgsl: wgsl(true, false),
  js: (args) => sweepOnHost(args, args.source),
});

export const writeSweep = defineKernel({
  ...shared,
  name: "write_sweep",
  reads: {},
  writes: { sink: "vec4u", tally: "atomic<u32>" },
  wgsl: wgsl(false, true),
  js: (args) => sweepOnHost(args, undefined, args.sink),
});

export const copySweep = defineKernel({
  ...shared,
  name: "copy_sweep",
  reads: { source: "vec4u" },
  writes: { sink: "vec4u", tally: "atomic<u32>" },
  wgsl: wgsl(true, true),
  js: (args) => sweepOnHost(args, args.source, args.sink),
});

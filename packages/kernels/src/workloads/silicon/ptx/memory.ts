// Instructions that keep words in an SM's own stores, and atomics. Each thread has a `%slot` in shared memory and a
// `%cell` in global memory.
import { sum } from "@burnwatch/contract";
import { golden, mix } from "../../../device/mix.ts";
import { unroll } from "../../../device/unroll.ts";
import { lanes, type Operands, wordsOf } from "../operands.ts";
import { acrossWarp, exact, type Lane, type Operation, type Stream, wordIn } from "../operation.ts";
import { blockThreads } from "./warp.ts";

const [a, b] = [(lane: Lane) => wordIn(lane, "bits_0"), (lane: Lane) => wordIn(lane, "bits_1")];
const sync = "bar.warp.sync 0xffffffff;";
const places = { shared: ["%slot", "%slots"], global: ["%cell", "%cells"] } as const;
type Space = keyof typeof places;

function atomic(space: Space, name: string, combine: (held: number, operand: number) => number): Operation {
  const [own] = places[space];
  const compared = name.startsWith("cas") ? "%bits_0, " : "";
  const code = `st.${space}.u32 [${own}], %bits_0; atom.${space}.${name} %out0, [${own}], ${compared}%bits_1;
    ld.volatile.${space}.u32 %out1, [${own}];`;
  return exact(`atom.${space}.${name}`, wordsOf("bits", 2), code, (lane) => [a(lane), combine(a(lane), b(lane))], 2);
}

/** Gives the register that holds the address of the place of lane `%w0`. */
function placeOfLane(space: Space): [code: string, address: string] {
  const [, first] = places[space];
  return space === "shared"
    ? [`mad.lo.u32 %w1, %w0, 4, ${first};`, "%w1"]
    : [`mad.wide.u32 %d0, %w0, 4, ${first};`, "%d0"];
}

/** Lanes add their words into each other's places, often into the same one. */
function contended(space: Space): Operation {
  const [[own], [locate, address]] = [places[space], placeOfLane(space)];
  const code = `st.${space}.u32 [${own}], %bits_0; ${sync} and.b32 %w0, %bits_1, 31; ${locate}
    red.${space}.add.u32 [${address}], %bits_0; ${sync} ld.volatile.${space}.u32 %out0, [${own}]; ${sync}`;
  return exact(`red.${space}.add.u32`, wordsOf("bits", 2), code, (lane) => {
    const isForUs = (_: number, other: number) => (wordIn(lane, "bits_1", other) & 31) === lane.index;
    return [a(lane) + sum(acrossWarp(lane, "bits_0").filter(isForUs))];
  });
}

const scatter = exact(
  "st.global.u32",
  ["bits_0"],
  `mad.lo.u32 %w0, %lane, 5, %row; and.b32 %w0, %w0, 31; ${placeOfLane("global")[0]} st.global.u32 [%d0], %bits_0;
   membar.gl; ${sync} ld.volatile.global.u32 %out0, [%cell]; ${sync}`,
  (lane) => acrossWarp(lane, "bits_0").filter((_, other) => (5 * other + lane.row) % lanes === lane.index),
);

const atomics = [
  atomic("shared", "add.u32", (held, operand) => held + operand),
  atomic("shared", "max.u32", Math.max),
  atomic("shared", "xor.b32", (held, operand) => held ^ operand),
  atomic("shared", "cas.b32", (_, operand) => operand),
  contended("shared"),
  atomic("global", "add.u32", (held, operand) => held + operand),
  atomic("global", "min.u32", Math.min),
  atomic("global", "exch.b32", (_, operand) => operand),
  contended("global"),
  scatter,
];

/** With the few registers that run the loop, these digests fill each thread's 64, and so the whole register file. */
const registers = Array.from({ length: 50 }, (_, index) => {
  const key = Math.imul(index + 1, golden) >>> 0;
  return exact(`register ${index}`, ["bits_0"], `xor.b32 %out0, %bits_0, ${key};`, (lane) => [a(lane) ^ key]);
});

/** Fills all of the shared memory with words that depend on their address, and has other warps read them. */
function sweep(bytes: number): Operation {
  const stride = 16 * blockThreads;
  const count = Math.ceil(bytes / stride);
  // The last part overlaps the one before it, and writes the same words there.
  const address = (part: number) => `add.u32 %w5, %w4, ${Math.min(part * stride, bytes - stride)};`;
  const vector = "{%w0, %w1, %w2, %w3}";
  const write = (part: number) =>
    `${address(part)} ${unroll(4, (word) => `add.u32 %w${word}, %bits_${word}, %w5;`)} st.shared.v4.u32 [%w5], ${vector};`;
  const read = (part: number) => `${address(part)} ld.shared.v4.u32 ${vector}, [%w5];
    mad.lo.u32 %out${part}, %w5, -4, %w0; ${unroll(3, (word) => `add.u32 %out${part}, %out${part}, %w${word + 1};`)}`;
  const code = `mad.lo.u32 %w4, %thread, 16, %pool; ${unroll(count, write)} bar.sync 0;
    xor.b32 %w4, %thread, 33; mad.lo.u32 %w4, %w4, 16, %pool; ${unroll(count, read)} bar.sync 0;`;
  const words = wordsOf("bits", 4);
  const expect = (lane: Lane) => Array(count).fill(sum(words.map((word) => wordIn(lane, word, lane.index ^ 1))));
  return exact("ld.shared.v4.u32", words, code, expect, count);
}

/** Reads at random from as much of the table as the largest L1 cache holds. */
function gather(instruction: string, index: number, table: Operands): Operation {
  const mask = Math.min(2 ** 16, table.rows) - 1;
  const code = `and.b32 %w0, %f32_${index}, ${mask}; mad.wide.u32 %d0, %w0, 4, %table;
    ${instruction} %out0, [%d0+${4 * table.startOf("f32_7")}];`;
  return exact(instruction, [`f32_${index}`], code, (lane) => [table.at("f32_7", wordIn(lane, `f32_${index}`) & mask)]);
}

const constants = Array.from({ length: 1024 }, (_, index) => mix(index + 1));

const otherSpaces = [
  exact(
    "ld.local.u32",
    wordsOf("bits", 5),
    `.local .align 16 .b8 frame[16];
     mov.u64 %d0, frame; st.local.v4.u32 [%d0], {%bits_0, %bits_1, %bits_2, %bits_3};
     and.b32 %w0, %bits_4, 3; mad.wide.u32 %d0, %w0, 4, %d0; ld.local.u32 %out0, [%d0];`,
    (lane) => [wordIn(lane, `bits_${wordIn(lane, "bits_4") & 3}`)],
  ),
  {
    ...exact(
      "ld.const.u32",
      ["bits_0"],
      `mov.u64 %d0, constants; and.b32 %w0, %bits_0, ${constants.length - 1}; mad.wide.u32 %d0, %w0, 4, %d0;
       ld.const.u32 %out0, [%d0];`,
      (lane) => [constants[a(lane) % constants.length] as number],
    ),
    declarations: `.const .align 4 .u32 constants[${constants.length}] = {${constants.join(", ")}};`,
  },
  // A generic address, of which only the lane knows whether it is shared or global.
  exact(
    "ld.u32",
    wordsOf("bits", 2),
    `cvt.u64.u32 %d0, %slot; cvta.shared.u64 %d0, %d0; cvta.global.u64 %d1, %cell;
     and.b32 %w0, %bits_1, 1; setp.eq.u32 %p0, %w0, 0; selp.b64 %d0, %d0, %d1, %p0;
     st.u32 [%d0], %bits_0; ld.volatile.u32 %out0, [%d0];`,
    (lane) => [a(lane)],
  ),
];

export const memoryStreams = (sharedBytes: number, table: Operands): Stream[] => [
  { name: "atomics", operations: atomics },
  { name: "registers", operations: registers, mostWords: registers.length + 1 },
  { name: "shared", operations: [sweep(sharedBytes)] },
  {
    name: "l1",
    operations: [gather("ld.global.ca.u32", 0, table), gather("ld.global.nc.u32", 1, table)],
    needsCache: true,
  },
  { name: "local", operations: otherSpaces },
];

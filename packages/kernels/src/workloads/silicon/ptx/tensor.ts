// Products by the tensor cores. The lanes' registers are the matrices' fragments, laid out as PTX defines them.
import { sum } from "@burnwatch/contract";
import { formats } from "../../../tiles/formats.ts";
import { unpack } from "../integers.ts";
import { e5m2, type Word, wordsOf } from "../operands.ts";
import {
  bf16x2,
  disagreement,
  type Expected,
  type FloatType,
  f16x2,
  f32,
  f64,
  floatType,
  type Lane,
  type Operation,
  outputs,
  type Stream,
  s32,
  type Type,
  wordIn,
} from "../operation.ts";
import { type Factors, nearProduct } from "../products.ts";

/** The types of a product's factors and of its accumulator, and what one element should be. */
interface Precision {
  /** As the instruction spells them. */
  types: [accumulator: string, factors: string];
  input: Type<number>;
  accumulator: Type<number | bigint>;
  expect(factors: Factors, addend: number): Expected<number | bigint>;
}

const floats = (name: string, input: FloatType, accumulator: FloatType, bits: number): Precision => ({
  types: [accumulator.name.replace("x2", ""), name],
  input,
  accumulator,
  expect: (factors, addend) => nearProduct(factors, addend, input.format, accumulator.format, bits),
});

const integers = (name: string, bits: number, combine = (left: number, right: number) => left * right): Precision => ({
  types: ["s32", name],
  input: { name, column: "bits", bits: 32, read: ([word = 0]) => unpack(word, bits) },
  accumulator: s32,
  expect: (factors, addend) => BigInt(addend + sum(factors.map((pair) => combine(...pair)))),
});

const precisions = {
  f16: floats("f16", f16x2, f32, 18),
  f16Accumulator: floats("f16", f16x2, f16x2, 7),
  bf16: floats("bf16", bf16x2, f32, 18),
  // The units ignore the low bits.
  tf32: floats("tf32", { ...f32, read: ([word = 0]) => f32.read([word & ~0x1fff]) }, f32, 18),
  f64: floats("f64", f64, f64, 48),
  // FP8 products are summed in about 13 bits.
  e4m3: floats("e4m3", floatType("e4m3x4", "f8", formats.e4m3, 4), f32, 7),
  e5m2: floats("e5m2", floatType("e5m2x4", "f8", e5m2, 4), f32, 7),
  s8: integers("s8", 8),
  s4: integers("s4", 4),
  b1: integers("b1", 1),
};

/** Gives the numbers in one of A's or B's registers in a lane. */
type Fragment = (register: number, lane: number) => number[];

/** How many registers a lane has of A and of B, how many accumulators, and which numbers meet in each sum. */
interface Layout {
  a: number;
  b: number;
  accumulators: number;
  factors(a: Fragment, b: Fragment, lane: number, place: number): Factors;
}

const pairs = (left: number[], right: number[]): Factors => left.map((value, at) => [value, right[at] as number]);
const quad = [0, 1, 2, 3];
const columnOf = (lane: number, place: number) => 2 * (lane % 4) + (place % 2);

/** Lane 4i + j has part j of row i (and of row i + 8) and of column i, and those rows' sums with columns 2j and 2j + 1. */
const dense = (rows: 8 | 16, depth: number): Layout => ({
  a: (depth * rows) / 8,
  b: depth,
  accumulators: rows / 4,
  factors: (a, b, lane, place) =>
    quad
      .slice(0, depth)
      .flatMap((step) =>
        quad.flatMap((part) =>
          pairs(a((step * rows) / 8 + (place >> 1), (lane & ~3) + part), b(step, 4 * columnOf(lane, place) + part)),
        ),
      ),
});

/** A holds the first two of every four numbers along K. */
const sparse: Layout = {
  a: 2,
  b: 2,
  accumulators: 4,
  factors: (a, b, lane, place) =>
    quad.flatMap((part) =>
      pairs(a(place >> 1, (lane & ~3) + part), b(part >> 1, 4 * columnOf(lane, place) + 2 * (part % 2))),
    ),
};
const firstTwoOfFour = "0x44444444";

/** On Volta each four lanes, with those 16 further on, have a product of their own, and a lane has whole rows and columns. */
const quadPairs: Layout = {
  a: 2,
  b: 2,
  accumulators: 8,
  factors(a, b, lane, place) {
    const rowLane = (lane & ~2) + (place & 2);
    const columnLane = (lane & 14) + (place & 1) + 4 * (place & 4);
    return [0, 1].flatMap((register) => pairs(a(register, rowLane), b(register, columnLane)));
  },
};

const list = (registers: string[]) => `{${registers.map((name) => `%${name}`).join(", ")}}`;

/** `write` is given the registers of the result, A, B and C. */
function product(
  instruction: string,
  { input, accumulator, expect }: Precision,
  layout: Layout,
  write: (...registers: string[][]) => string,
): Operation {
  const width = input.bits / 32;
  const registersOf = (type: Type<unknown>, count: number, first: number) =>
    Array.from({ length: count }, (_, index) => wordsOf(type.column, width, (first + index) * width));
  const sumRegisters = layout.accumulators / accumulator.read([0, 0]).length;
  const [a, b] = [registersOf(input, layout.a, 0), registersOf(input, layout.b, layout.a)];
  const c = registersOf(accumulator, sumRegisters, input.column === accumulator.column ? 1 : 0);
  const results = outputs(sumRegisters * width);

  function verify(lane: Lane, got: number[]) {
    const read = <Value>(type: Type<Value>, words: Word[] = [], other?: number) =>
      type.read(words.map((word) => wordIn(lane, word, other)));
    const fragment =
      (registers: Word[][]): Fragment =>
      (index, other) =>
        read(input, registers[index], other);
    const addends = c.flatMap((words) => read(accumulator, words));
    return c
      .flatMap((_, index) => accumulator.read(got.slice(index * width)))
      .map((value, place) => {
        const factors = layout.factors(fragment(a), fragment(b), lane.index, place);
        return disagreement(expect(factors, Number(addends[place])), value, 32);
      })
      .find(Boolean);
  }

  const own = { instruction, operands: [a.flat(), b.flat(), c.flat()], results, verify };
  if (width === 1) return { ...own, code: write(results, a.flat(), b.flat(), c.flat()) };
  // FP64 goes through 64-bit registers.
  const all = [...a, ...b, ...c];
  const names = (part: Word[][]) => part.map((words) => `d${all.indexOf(words)}`);
  const fetches = all.map((words, index) => `mov.b64 %d${index}, ${list(words)};`);
  const stores = names(c).map((name, index) => `mov.b64 ${list(results.slice(2 * index, 2 * index + 2))}, %${name};`);
  return { ...own, code: [...fetches, write(names(c), names(a), names(b), names(c)), ...stores].join(" ") };
}

function mma(since: number, shape: string, precision: Precision, layout: Layout, suffix = ""): Operation {
  const [accumulator, factors] = precision.types;
  const family = layout === sparse ? "mma.sp" : "mma";
  const instruction = `${family}.sync.aligned.${shape}.row.col.${accumulator}.${factors}.${factors}.${accumulator}${suffix}`;
  const [before, after] = layout === sparse ? [`mov.b32 %w0, ${firstTwoOfFour}; `, ", %w0, 0"] : ["", ""];
  const write = (...registers: string[][]) => `${before}${instruction} ${registers.map(list).join(", ")}${after};`;
  return { ...product(instruction, precision, layout, write), since };
}

/** Each of a warpgroup's warps has the same A, and B lies in shared memory as `mma` has it in the lanes. */
function wgmma(depth: number, precision: Precision, options: string, suffix = ""): Operation {
  const [accumulator, factors] = precision.types;
  const instruction = `wgmma.mma_async.sync.aligned.m64n8k${depth}.${accumulator}.${factors}.${factors}${suffix}`;
  const write = (d: string[] = [], a: string[] = [], b: string[] = [], c: string[] = []) => `
    bar.sync 0; mad.lo.u32 %w0, %lane, 4, %pool;
    ${b.map((word, index) => `st.shared.u32 [%w0+${128 * index}], %${word};`).join(" ")}
    fence.proxy.async; bar.sync 0;
    ${c.map((word, index) => `mov.b32 %${d[index]}, %${word};`).join(" ")}
    wgmma.fence.sync.aligned; ${instruction} ${list(d)}, ${list(a)}, %tile, ${options};
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;`;
  return { ...product(instruction, precision, dense(16, 2), write), since: 90, until: 90 };
}

const { f16, f16Accumulator, bf16, tf32, s8, s4, b1 } = precisions;
const differing = integers("b1", 1, (left, right) => left ^ right);

/** FP8 by `mma` needs a newer PTX than the oldest driver that burnwatch supports. */
export const fp8ByMma = [
  mma(89, "m16n8k32", precisions.e4m3, dense(16, 2)),
  mma(89, "m16n8k32", precisions.e5m2, dense(16, 2)),
];

export const tensorStreams: Stream[] = [
  {
    name: "mma",
    operations: [
      { ...mma(70, "m8n8k4", f16, quadPairs), until: 75 },
      mma(75, "m16n8k8", f16, dense(16, 1)),
      mma(75, "m16n8k8", f16Accumulator, dense(16, 1)),
      mma(80, "m16n8k16", f16, dense(16, 2)),
      mma(80, "m16n8k16", f16, sparse),
      mma(80, "m16n8k16", bf16, dense(16, 2)),
      mma(80, "m16n8k8", tf32, dense(16, 2)),
      ...fp8ByMma,
      mma(80, "m8n8k4", precisions.f64, dense(8, 1)),
      mma(90, "m16n8k4", precisions.f64, dense(16, 1)),
      mma(75, "m8n8k16", s8, dense(8, 1)),
      mma(80, "m16n8k32", s8, dense(16, 2)),
      mma(75, "m8n8k32", s4, dense(8, 1)),
      { ...mma(75, "m8n8k128", differing, dense(8, 1), ".xor.popc"), until: 89 },
      mma(80, "m16n8k256", b1, dense(16, 2), ".and.popc"),
    ],
  },
  {
    name: "wgmma",
    operations: [
      wgmma(16, f16, "1, 1, 1, 0"),
      wgmma(16, f16Accumulator, "1, 1, 1, 0"),
      wgmma(16, bf16, "1, 1, 1, 0"),
      wgmma(8, tf32, "1, 1, 1"),
      wgmma(32, precisions.e4m3, "1, 1, 1"),
      wgmma(32, precisions.e5m2, "1, 1, 1"),
      wgmma(32, s8, "1"),
      wgmma(256, b1, "1", ".and.popc"),
    ],
  },
];

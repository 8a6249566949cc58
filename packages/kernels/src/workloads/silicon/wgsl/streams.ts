// The streams as far as WGSL can say them. Its floats are defined only for normal numbers, and within a few last places.
import { sum } from "@burnwatch/contract";
import { golden, mix } from "../../../device/mix.ts";
import { unroll } from "../../../device/unroll.ts";
import { formats, mantissaBits } from "../../../tiles/formats.ts";
import type { Instruction } from "../../../tiles/matrices.ts";
import { matrixType } from "../../../tiles/matrices.ts";
import { isNormal, largest, leastNormal } from "../floats.ts";
import {
  divergentLoop,
  dotOfBytes,
  leadingZeros,
  least,
  most,
  onesIn,
  quotient,
  remainder,
  reversed,
  unpack,
} from "../integers.ts";
import { lanes, type Operands, wordsOf } from "../operands.ts";
import {
  acrossWarp,
  disagreement,
  exact,
  type FloatType,
  f16x2,
  f32,
  type Lane,
  type Operation,
  outputs,
  type Reference,
  type Stream,
  s32,
  signature,
  type Type,
  type Types,
  u32,
  wordIn,
} from "../operation.ts";
import { type Factors, nearProduct } from "../products.ts";

export const blockThreads = 256;

const spelling: Record<string, string> = { u32: "u32", s32: "i32", f32: "f32", f16x2: "vec2h" };

/** `expression` calls its operands a, b and c. */
function op<const Values extends (number | bigint)[], Result extends number | bigint>(
  expression: string,
  result: Type<Result>,
  types: Types<Values>,
  reference: NoInfer<Reference<Values, Result>>,
): Operation {
  const own = signature(result, types, reference);
  const names = types.map(
    ({ name }, index) => `let ${"abc"[index]} = bitcast<${spelling[name]}>(${own.operands[index]});`,
  );
  const instruction = `${expression} on ${spelling[types[0]?.name ?? ""]}`;
  return { ...own, instruction, code: `{ ${names.join(" ")} out0 = bitcast<u32>(${expression}); }` };
}

/** `reference` gives the result, and the size of which the error is `places` last places. */
function float(
  expression: string,
  type: FloatType,
  count: number,
  places: number,
  reference: (...values: number[]) => [number, number?],
) {
  const { format } = type;
  return op<number[], number>(expression, type, Array(count).fill(type), (...values) => {
    const [near, size = near] = reference(...values);
    // A divisor near the end of the range has no bound either.
    const isInRange = (value: number) => Math.abs(value) < largest(format) / 4;
    if (!values.every((value) => isNormal(value, format)) || ![...values, near, size].every(isInRange))
      return undefined;
    return { near, within: places * 2 ** -mantissaBits(format) * Math.abs(size) + 2 * leastNormal(format) };
  });
}

const arithmetic = (type: FloatType) => [
  float("a + b", type, 2, 1, (a, b) => [a + b]),
  float("a - b", type, 2, 1, (a, b) => [a - b]),
  float("a * b", type, 2, 1, (a, b) => [a * b]),
  float("fma(a, b, c)", type, 3, 2, (a, b, c) => [a * b + c, Math.abs(a * b) + Math.abs(c)]),
  float("a / b", type, 2, 3, (a, b) => [a / b]),
  float("sqrt(a)", type, 1, 5, (a) => [Math.sqrt(a)]),
  float("min(a, b)", type, 2, 0, (a, b) => [Math.min(a, b)]),
  float("max(a, b)", type, 2, 0, (a, b) => [Math.max(a, b)]),
  float("floor(a)", type, 1, 0, (a) => [Math.floor(a)]),
];

const inHalfTurn =
  (wave: (a: number) => number) =>
  (a: number): [number, number] => [Math.abs(a) <= Math.PI ? wave(a) : Number.NaN, 1];

const specialFunctions = [
  float("exp2(a)", f32, 1, 1, (a) => [2 ** a, 2 ** a * (3 + 2 * Math.abs(a))]),
  float("log2(a)", f32, 1, 4, (a) => [Math.log2(a), Math.max(1, Math.abs(Math.log2(a)))]),
  float("sin(a)", f32, 1, 2 ** 12, inHalfTurn(Math.sin)),
  float("cos(a)", f32, 1, 2 ** 12, inHalfTurn(Math.cos)),
  float("inverseSqrt(a)", f32, 1, 2, (a) => [a ** -0.5]),
  float("tanh(a)", f32, 1, 2 ** 13, (a) => [Math.abs(a) < 10 ? Math.tanh(a) : Number.NaN, 1]),
];

const rounded = (near: number, { format }: FloatType) =>
  isNormal(near, format) ? { near, within: 2 ** -mantissaBits(format) * Math.abs(near) } : undefined;

const conversions = [
  op("f32(a)", f32, [s32], (a) => rounded(Number(a), f32)),
  op("f32(a)", f32, [u32], (a) => rounded(Number(a), f32)),
  op("i32(a)", s32, [f32], (a) => (Math.abs(a) < 2 ** 31 ? BigInt(Math.trunc(a)) : undefined)),
  op("u32(a)", u32, [f32], (a) => (a >= 0 && a < 2 ** 32 ? BigInt(Math.trunc(a)) : undefined)),
  op("pack2x16float(vec2(a, b))", f16x2, [f32, f32], (a, b) =>
    Math.hypot(a, b) < largest(formats.f16) ? [rounded(a, f16x2), rounded(b, f16x2)] : undefined,
  ),
  op("unpack2x16float(a).x", f32, [{ ...f16x2, name: "u32" }], (a) => (isNormal(a, formats.f16) ? a : undefined)),
];

const integers = [
  op("a + b", s32, [s32, s32], (a, b) => a + b),
  op("a - b", s32, [s32, s32], (a, b) => a - b),
  op("a * b + c", s32, [s32, s32, s32], (a, b, c) => a * b + c),
  ...[u32, s32].flatMap((type) => [
    op("a / b", type, [type, type], quotient),
    op("a % b", type, [type, type], remainder),
  ]),
  op("abs(a)", s32, [s32], (a) => most(a, -a)),
  op("min(a, b)", s32, [s32, s32], least),
  op("max(a, b)", u32, [u32, u32], most),
  op("select(a, c, a < b)", s32, [s32, s32, s32], (a, b, c) => (a < b ? c : a)),
  op("dot4I8Packed(a, b)", s32, [u32, u32], dotOfBytes),
];

const bits = [
  op("a ^ b ^ c", u32, [u32, u32, u32], (a, b, c) => a ^ b ^ c),
  op("(a & b) | (~a & c)", u32, [u32, u32, u32], (a, b, c) => (a & b) | (~a & c)),
  op("a << b", u32, [u32, u32], (a, b) => a << (b & 31n)),
  op("a >> b", s32, [s32, u32], (a, b) => a >> (b & 31n)),
  op("countOneBits(a)", u32, [u32], onesIn),
  op("countLeadingZeros(a)", u32, [u32], leadingZeros),
  op("reverseBits(a)", u32, [u32], reversed),
  op("extractBits(a, b & 15, c & 15)", u32, [u32, u32, u32], (a, b, c) =>
    BigInt.asUintN(Number(c & 15n), a >> (b & 15n)),
  ),
];

const [a, b] = [(lane: Lane) => wordIn(lane, "bits_0"), (lane: Lane) => wordIn(lane, "bits_1")];

/** The driver chooses the size of a subgroup, so the result for any size is right. */
function acrossSubgroup(expression: string, combine: (words: number[]) => number): Operation {
  function verify(lane: Lane, [got]: number[]) {
    const warp = acrossWarp(lane, "bits_0");
    const expected = [4, 8, 16, 32, 64, 128].map((size) => {
      const words = Array.from({ length: size }, (_, at) => warp[((lane.index & -size) + at) % lanes] as number);
      return combine(words) >>> 0;
    });
    return expected.includes(got as number) ? undefined : expected.join(" or ");
  }
  return {
    instruction: expression.replace("bits_0", "a"),
    operands: [["bits_0"]],
    results: outputs(1),
    code: `out0 = ${expression};`,
    verify,
  };
}

const subgroups = [
  exact("subgroupShuffleXor", ["bits_0"], "out0 = subgroupShuffleXor(bits_0, 3u);", (lane) => [
    wordIn(lane, "bits_0", lane.index ^ 3),
  ]),
  acrossSubgroup("subgroupShuffle(bits_0, 2u)", (words) => words[2] as number),
  acrossSubgroup("subgroupAdd(bits_0)", sum),
  acrossSubgroup("subgroupMin(bits_0)", (words) => Math.min(...words)),
  acrossSubgroup("subgroupXor(bits_0)", (words) => words.reduce((all, word) => all ^ word)),
  acrossSubgroup("subgroupBallot(bits_0 > 0x7fffffff).x", (words) =>
    sum(words.slice(0, 32).map((word, at) => (word >>> 31) * 2 ** at)),
  ),
];

const branches = [
  exact(
    "a loop that lanes leave apart",
    wordsOf("bits", 3),
    `out0 = bits_0;
    for (var left = i32(bits_1 & 7); ; left--) {
      if (left < 0) { out0 = out0 * out0 + bits_1; break; }
      out0 = out0 * 5 + bits_2;
      if ((out0 & 0x300) == 0) { break; }
    }`,
    (lane) => [divergentLoop(a(lane), b(lane), wordIn(lane, "bits_2"))],
  ),
];

const spaces = {
  workgroup: (index: string) => `&slots[${index}]`,
  storage: (index: string) => `&scratch[thread - lane + (${index})]`,
};
const slots = `var<workgroup> slots: array<atomic<u32>, ${blockThreads}>;`;

const atomics = Object.entries(spaces).flatMap(([space, at]) => {
  const own = (name: string, combine: (held: number, operand: number) => number) =>
    exact(
      `${name} in ${space} memory`,
      wordsOf("bits", 2),
      `atomicStore(${at("lane")}, bits_0); out0 = ${name}(${at("lane")}, bits_1); out1 = atomicLoad(${at("lane")});`,
      (lane) => [a(lane), combine(a(lane), b(lane))],
      2,
    );
  const contended = exact(
    `contended atomicAdd in ${space} memory`,
    wordsOf("bits", 2),
    `atomicStore(${at("lane")}, bits_0); ${space}Barrier(); atomicAdd(${at("(lane & ~31u) + (bits_1 & 31)")}, bits_0);
    ${space}Barrier(); out0 = atomicLoad(${at("lane")}); ${space}Barrier();`,
    (lane) => [
      a(lane) +
        sum(acrossWarp(lane, "bits_0").filter((_, other) => (wordIn(lane, "bits_1", other) & 31) === lane.index)),
    ],
  );
  const all = [
    own("atomicAdd", (held, operand) => held + operand),
    own("atomicMax", Math.max),
    own("atomicExchange", (_, operand) => operand),
    contended,
  ];
  return all.map((operation) => ({ ...operation, declarations: slots }));
});

const registers = Array.from({ length: 50 }, (_, index) => {
  const key = Math.imul(index + 1, golden) >>> 0;
  return exact(`register ${index}`, ["bits_0"], `out0 = bits_0 ^ ${key}u;`, (lane) => [a(lane) ^ key]);
});

/** Fills the workgroup's memory with words that depend on their address, and has other threads read them. */
function sweep(bytes: number): Operation {
  const count = Math.min(16, Math.floor(bytes / 16 / blockThreads));
  const words = wordsOf("bits", 4);
  const code = `${unroll(count, (part) => `pool[lane + ${part * blockThreads}] = vec4(${words}) + lane + ${part * blockThreads};`)}
    workgroupBarrier();
    ${unroll(count, (part) => `{ let at = (lane ^ 33) + ${part * blockThreads}; out${part} = dot(pool[at] - at, vec4(1u)); }`)}
    workgroupBarrier();`;
  const expect = (lane: Lane) => Array(count).fill(sum(words.map((word) => wordIn(lane, word, lane.index ^ 1))));
  const declarations = `var<workgroup> pool: array<vec4u, ${count * blockThreads}>;`;
  return { ...exact("a read of workgroup memory", words, code, expect, count), declarations };
}

function gather(table: Operands): Operation {
  const mask = Math.min(2 ** 16, table.rows) - 1;
  const code = `out0 = operands[${table.startOf("f32_7")} + (f32_0 & ${mask})];`;
  return exact("a gather", ["f32_0"], code, (lane) => [table.at("f32_7", wordIn(lane, "f32_0") & mask)]);
}

const constants = Array.from({ length: 64 }, (_, index) => mix(index + 1));

const otherSpaces = [
  exact(
    "a read of a local array",
    wordsOf("bits", 5),
    `{ var frame = array(${wordsOf("bits", 4)}); out0 = frame[bits_4 & 3]; }`,
    (lane) => [wordIn(lane, `bits_${wordIn(lane, "bits_4") & 3}`)],
  ),
  {
    ...exact("a read of a constant array", ["bits_0"], "out0 = constants[bits_0 & 63];", (lane) => [
      constants[a(lane) & 63] as number,
    ]),
    declarations: `const constants = array<u32, 64>(${constants});`,
  },
];

/** The first 32 lanes' words make both matrices, and each lane takes eight of its subgroup's sums. */
function matrixProduct(instruction: Instruction): Operation {
  const { m, n, k, input, sum: sumType, subgroupSize } = instruction;
  const [column, perWord] = input === "f16" ? (["f16", 2] as const) : (["bits", 4] as const);
  const sides = { a: { count: (m * k) / perWord, first: 0 }, b: { count: (n * k) / perWord, first: 2 } };
  const wordsIn = ({ count, first }: typeof sides.a) => wordsOf(column, Math.ceil(count / lanes), first);
  const copies = blockThreads / subgroupSize;
  const stage = (name: "a" | "b") =>
    wordsIn(sides[name]).map((word, part) => {
      const at = `(lane + ${lanes * part})`;
      const store =
        input === "f16"
          ? `let pair = bitcast<vec2h>(${word}); ${name}_f16[2 * ${at}] = pair.x; ${name}_f16[2 * ${at} + 1] = pair.y;`
          : `${name}_i8[${at}] = bitcast<i32>(${word});`;
      return `if (lane < ${Math.min(lanes, sides[name].count - lanes * part)}) { ${store} }`;
    });
  const stride = input === "f16" ? k : k / perWord;
  const load = (name: "a" | "b") =>
    `subgroupMatrixLoad<${matrixType(name, instruction, true)}>(&${name}_${input}, 0, ${stride})`;
  const code = `${[...stage("a"), ...stage("b")].join("\n")}
    workgroupBarrier();
    subgroupMatrixStore<row_major>(&sums_${input}, subgroup % ${copies} * ${m * n},
      subgroupMatrixMultiplyAccumulate(${load("a")}, ${load("b")}, subgroup_matrix_result<${sumType}, ${n}, ${m}>()), ${n});
    workgroupBarrier();
    ${unroll(8, (at) => `out${at} = bitcast<u32>(sums_${input}[subgroup % ${copies} * ${m * n} + (8 * lane + ${at}) % ${m * n}]);`)}
    workgroupBarrier();`;
  const stored = (count: number) => (input === "f16" ? `f16, ${2 * count}` : `i32, ${count}`);
  const declarations = `var<workgroup> a_${input}: array<${stored(sides.a.count)}>;
    var<workgroup> b_${input}: array<${stored(sides.b.count)}>;
    var<workgroup> sums_${input}: array<${sumType}, ${copies * m * n}>;`;

  function verify(lane: Lane, got: number[]) {
    const elements = (side: typeof sides.a) =>
      wordsIn(side).flatMap((word) =>
        acrossWarp(lane, word).flatMap((each) => (input === "f16" ? f16x2.read([each]) : unpack(each, 8))),
      );
    const [left, right] = [elements(sides.a), elements(sides.b)];
    const wrong = got.map((word, at) => {
      const element = (8 * lane.index + at) % (m * n);
      const [row, line] = [Math.floor(element / n), element % n];
      const factors: Factors = Array.from({ length: k }, (_, depth) => [
        left[row * k + depth] as number,
        right[line * k + depth] as number,
      ]);
      if (input === "i8") return disagreement(BigInt(sum(factors.map(([x, y]) => x * y))), word, 32);
      // WGSL allows denormals to be flushed, and products to be rounded to FP16.
      if (!factors.flat().every((value) => value === 0 || isNormal(value, formats.f16))) return undefined;
      return disagreement(nearProduct(factors, 0, formats.f16, formats.f16, 9), f32.read([word])[0] as number, 32);
    });
    return wrong.find(Boolean);
  }
  const operands = [wordsIn(sides.a), wordsIn(sides.b)];
  return {
    instruction: `subgroupMatrixMultiplyAccumulate on ${input}`,
    operands,
    results: outputs(8),
    code,
    declarations,
    verify,
  };
}

export interface Abilities {
  hasF16: boolean;
  hasSubgroups: boolean;
  matrices: Instruction[];
  workgroupBytes: number;
}

export const wgslStreams = (
  { hasF16, hasSubgroups, matrices, workgroupBytes }: Abilities,
  table: Operands,
): Stream[] => [
  { name: "fp32", operations: arithmetic(f32) },
  { name: "fp16", operations: hasF16 ? arithmetic(f16x2) : [] },
  { name: "conversions", operations: conversions },
  { name: "special", operations: specialFunctions },
  { name: "integer", operations: integers },
  { name: "bits", operations: bits },
  { name: "mma", operations: matrices.map(matrixProduct) },
  { name: "warp", operations: hasSubgroups ? subgroups : [] },
  { name: "branches", operations: branches },
  { name: "atomics", operations: atomics },
  { name: "registers", operations: registers, mostWords: registers.length + 1 },
  { name: "shared", operations: [sweep(workgroupBytes)] },
  { name: "l1", operations: [gather(table)] },
  { name: "local", operations: otherSpaces },
];

// Instructions that work on a lane's own numbers.
import { type Format, formats, mantissaBits } from "../../../tiles/formats.ts";
import {
  divide,
  fma,
  isNormal,
  largest,
  leastNormal,
  multiply,
  type Rounding,
  round,
  roundToInteger,
  squareRoot,
} from "../floats.ts";
import { dotOfBytes, leadingZeros, least, most, onesIn, quotient, remainder, reversed } from "../integers.ts";
import { e5m2 } from "../operands.ts";
import {
  bf16x2,
  type FloatType,
  f16x2,
  f32,
  f64,
  floatType,
  type Operation,
  type Reference,
  type Stream,
  s32,
  s64,
  signature,
  type Type,
  type Types,
  u32,
  u64,
} from "../operation.ts";

const [f16, e5m2x2] = [floatType("f16", "f16", formats.f16), floatType("e5m2x2", "f8", e5m2, 2)];

/** `write` gives the code from the result's register and the operands', where it is more than the one instruction. */
function op<const Values extends (number | bigint)[], Result extends number | bigint>(
  instruction: string,
  result: Type<Result>,
  types: Types<Values>,
  reference: NoInfer<Reference<Values, Result>>,
  write = (...registers: string[]) => `${instruction} ${registers.join(", ")};`,
): Operation {
  const own = signature(result, types, reference);
  const sources = own.operands.map(([low, high], index) => {
    if (high) return { register: `%d${index}`, fetch: `mov.b64 %d${index}, {%${low}, %${high}};` };
    if (types[index]?.bits === 16) return { register: `%h${index}`, fetch: `mov.b32 {%h${index}, %h3}, %${low};` };
    return { register: `%${low}`, fetch: "" };
  });
  const stores: Record<number, string[]> = {
    16: ["%h3", "mov.b32 %out0, {%h3, %h3};"],
    64: ["%d3", "mov.b64 {%out0, %out1}, %d3;"],
  };
  const [target = "%out0", store = ""] = stores[result.bits] ?? [];
  const code = [...sources.map(({ fetch }) => fetch), write(target, ...sources.map(({ register }) => register)), store];
  return { ...own, instruction, code: code.join(" ") };
}

const since = (architecture: number, ...operations: Operation[]) =>
  operations.map((operation) => ({ ...operation, since: architecture }));

/** Chooses one of two further operands by how two numbers compare. */
const comparison = <Value extends number | bigint>(
  test: string,
  type: Type<Value>,
  holds: (a: Value, b: Value) => boolean,
) =>
  op<[Value, Value, bigint, bigint], bigint>(
    `setp.${test}.${type.name}`,
    u32,
    [type, type, u32, u32],
    (a, b, yes, no) => (holds(a, b) ? yes : no),
    (target, a, b, yes, no) => `setp.${test}.${type.name} %p0, ${a}, ${b}; selp.b32 ${target}, ${yes}, ${no}, %p0;`,
  );

function sumsAndProducts(type: FloatType, rounding: Rounding = "rn") {
  const { name, format } = type;
  return {
    add: op(`add.${rounding}.${name}`, type, [type, type], (a, b) => fma(a, 1, b, format, rounding)),
    mul: op(`mul.${rounding}.${name}`, type, [type, type], (a, b) => multiply(a, b, format, rounding)),
    fma: op(`fma.${rounding}.${name}`, type, [type, type, type], (a, b, c) => fma(a, b, c, format, rounding)),
  };
}

/** Designs differ on NaN and on the sign of zero. */
const extremes = (type: FloatType) =>
  (["min", "max"] as const).map((name) =>
    op(`${name}.${type.name}`, type, [type, type], (a, b) => (a < b || a > b ? Math[name](a, b) : undefined)),
  );

const arithmetic = (type: FloatType): Operation[] => [
  ...Object.values(sumsAndProducts(type)),
  sumsAndProducts(type, "rz").fma,
  sumsAndProducts(type, "rm").add,
  sumsAndProducts(type, "rp").mul,
  op(`sub.rn.${type.name}`, type, [type, type], (a, b) => fma(b, -1, a, type.format)),
  op(`div.rn.${type.name}`, type, [type, type], (a, b) => divide(a, b, type.format)),
  op(`rcp.rn.${type.name}`, type, [type], (a) => divide(1, a, type.format)),
  op(`sqrt.rn.${type.name}`, type, [type], (a) => squareRoot(a, type.format)),
  ...extremes(type),
  comparison("lt", type, (a, b) => a < b),
  comparison("geu", type, (a, b) => !(a < b)),
];

const toFloat = <Value extends number | bigint>(to: FloatType, from: Type<Value>, rounding: Rounding) =>
  op<[Value], number>(`cvt.${rounding}.${to.name}.${from.name}`, to, [from], (a) => round(a, to.format, rounding));

function toInteger(to: Type<bigint>, from: FloatType, rounding: Rounding) {
  const lowest = to.name.startsWith("s") ? -(1n << BigInt(to.bits - 1)) : 0n;
  const highest = lowest + (1n << BigInt(to.bits)) - 1n;
  return op(`cvt.${rounding}i.${to.name}.${from.name}`, to, [from], (a) =>
    Number.isFinite(a) ? most(lowest, least(highest, roundToInteger(a, rounding))) : undefined,
  );
}

const toWhole = (type: FloatType, rounding: Rounding) =>
  op(`cvt.${rounding}i.${type.name}.${type.name}`, type, [type], (a) =>
    Number.isFinite(a) ? Number(roundToInteger(a, rounding)) || 0 * a : a,
  );

/** The first operand goes into the upper half. */
const toPair = (to: FloatType, options = "", limit = Number.POSITIVE_INFINITY) =>
  op(`cvt.rn${options}.${to.name}.f32`, to, [f32, f32], (upper, lower) =>
    [lower, upper].map((each) => round(Math.max(-limit, Math.min(limit, each)), to.format)),
  );

const tf32: Format = { bits: 19, exponentBits: 8 };

const conversions = [
  toFloat(f16, f32, "rn"),
  toFloat(f16, f32, "rz"),
  toFloat(f32, f64, "rn"),
  op("cvt.f32.f16", f32, [f16], (a) => a),
  op("cvt.f64.f32", f64, [f32], (a) => a),
  toFloat(f32, s32, "rn"),
  toFloat(f32, u32, "rz"),
  toFloat(f32, u64, "rn"),
  toFloat(f64, s64, "rn"),
  toInteger(s32, f32, "rz"),
  toInteger(u32, f32, "rn"),
  toInteger(s32, f64, "rz"),
  toInteger(s64, f64, "rm"),
  toWhole(f32, "rm"),
  toWhole(f64, "rn"),
  ...since(
    80,
    toPair(f16x2),
    toPair(bf16x2),
    op("cvt.rna.tf32.f32", { ...f32, read: ([word = 0]) => f32.read([word & ~0x1fff]) }, [f32], (a) =>
      Math.abs(a) < 2 ** 127 ? round(a, tf32, "rna") : undefined,
    ),
  ),
  ...since(
    90,
    toPair(e5m2x2, ".satfinite", largest(e5m2)),
    op("cvt.rn.f16x2.e5m2x2", f16x2, [e5m2x2], (a) => a),
  ),
];

/**
 * An approximation that is good to `bits`, of its result or of 1 if `leastScale` is 1. These bounds are the documented ones
 * rounded up, and hold only for normal numbers.
 */
function approximate(name: string, type: FloatType, exactly: (a: number) => number, bits: number, leastScale = 0) {
  return op(`${name}.${type.name}`, type, [type], (a) => {
    const near = exactly(a);
    if (!isNormal(a, type.format) || !(Math.abs(near) < largest(type.format) / 2)) return undefined;
    const error = 2 ** -Math.min(bits, mantissaBits(type.format) - 1) * Math.max(Math.abs(near), leastScale);
    return { near, within: error + 2 * leastNormal(type.format) };
  });
}

const inOneTurn = (wave: (a: number) => number) => (a: number) => (Math.abs(a) <= 2 * Math.PI ? wave(a) : Number.NaN);
const exp2 = (a: number) => 2 ** a;

const specialFunctions = [
  approximate("ex2.approx.ftz", f32, exp2, 21),
  approximate("lg2.approx.ftz", f32, Math.log2, 21, 1),
  approximate("sin.approx.ftz", f32, inOneTurn(Math.sin), 19, 1),
  approximate("cos.approx.ftz", f32, inOneTurn(Math.cos), 19, 1),
  approximate("rcp.approx.ftz", f32, (a) => 1 / a, 22),
  approximate("sqrt.approx.ftz", f32, Math.sqrt, 22),
  approximate("rsqrt.approx.ftz", f32, (a) => a ** -0.5, 22),
  approximate("rcp.approx.ftz", f64, (a) => 1 / a, 18),
  approximate("rsqrt.approx.ftz", f64, (a) => a ** -0.5, 18),
  ...since(
    75,
    approximate("tanh.approx", f32, Math.tanh, 10),
    approximate("ex2.approx", f16x2, exp2, 9),
    approximate("tanh.approx", f16x2, Math.tanh, 9, 1),
  ),
  ...since(90, approximate("ex2.approx.ftz", bf16x2, exp2, 6), approximate("tanh.approx", bf16x2, Math.tanh, 6, 1)),
];

const integers = [
  op("add.s32", s32, [s32, s32], (a, b) => a + b),
  op("sub.s32", s32, [s32, s32], (a, b) => a - b),
  op("mad.lo.s32", s32, [s32, s32, s32], (a, b, c) => a * b + c),
  op("mul.hi.s32", s32, [s32, s32], (a, b) => (a * b) >> 32n),
  op("mul.wide.u32", u64, [u32, u32], (a, b) => a * b),
  ...[u32, s32, u64].map((type) => op(`div.${type.name}`, type, [type, type], quotient)),
  ...[u32, s32, s64].map((type) => op(`rem.${type.name}`, type, [type, type], remainder)),
  op("add.s64", s64, [s64, s64], (a, b) => a + b),
  op("mul.lo.s64", s64, [s64, s64], (a, b) => a * b),
  op("mul.hi.u64", u64, [u64, u64], (a, b) => (a * b) >> 64n),
  op("abs.s32", s32, [s32], (a) => most(a, -a)),
  op("min.s32", s32, [s32, s32], least),
  op("max.u32", u32, [u32, u32], most),
  op("sad.u32", u32, [u32, u32, u32], (a, b, c) => most(a, b) - least(a, b) + c),
  comparison("le", s32, (a, b) => a <= b),
  comparison("gt", u64, (a, b) => a > b),
  ...since(
    61,
    op("dp4a.s32.s32", s32, [s32, s32, s32], (a, b, c) => dotOfBytes(a, b) + c),
  ),
];

const logic = (table: string, reference: Reference<[bigint, bigint, bigint], bigint>) =>
  op(`lop3.b32 ${table}`, u32, [u32, u32, u32], reference, (...all) => `lop3.b32 ${all.join(", ")}, ${table};`);

const shift = (instruction: string, type: Type<bigint>, reference: (a: bigint, by: bigint) => bigint) =>
  op(
    instruction,
    type,
    [type, u32],
    (a, by) => reference(a, by % BigInt(type.bits)),
    (target, a, by) => `and.b32 %w0, ${by}, ${type.bits - 1}; ${instruction} ${target}, ${a}, %w0;`,
  );

/** Each digit of `order` picks one of the eight bytes, or with its top bit that byte's sign. */
function permuted(low: bigint, high: bigint, order: bigint): bigint {
  const bytes = [0n, 1n, 2n, 3n].map((place) => {
    const digit = order >> (4n * place);
    const byte = BigInt.asIntN(8, ((high << 32n) | low) >> (8n * (digit & 7n)));
    return ((digit & 8n ? byte >> 7n : byte) & 255n) << (8n * place);
  });
  return bytes.reduce((all, byte) => all | byte);
}

const bits = [
  logic("0x96", (a, b, c) => a ^ b ^ c),
  logic("0xe8", (a, b, c) => (a & b) | (c & (a | b))),
  logic("0x35", (a, b, c) => ~((a & b) | (~a & c))),
  shift("shl.b32", u32, (a, by) => a << by),
  shift("shr.s32", s32, (a, by) => a >> by),
  shift("shr.u64", u64, (a, by) => a >> by),
  op("shf.r.wrap.b32", u32, [u32, u32, u32], (low, high, by) => ((high << 32n) | low) >> (by & 31n)),
  op("popc.b32", u32, [u32], onesIn),
  op("clz.b32", u32, [u32], leadingZeros),
  op("brev.b32", u32, [u32], reversed),
  op("prmt.b32", u32, [u32, u32, u32], permuted),
  ...since(
    70,
    op("bmsk.wrap.b32", u32, [u32, u32], (start, width) => ((1n << (width & 31n)) - 1n) << (start & 31n)),
    op("szext.wrap.s32", s32, [s32, u32], (a, width) => BigInt.asIntN(Number(width & 31n), a)),
  ),
];

const bf16 = sumsAndProducts(bf16x2);

export const scalarStreams: Stream[] = [
  { name: "fp32", operations: arithmetic(f32) },
  { name: "fp64", operations: arithmetic(f64) },
  { name: "fp16", operations: [...Object.values(sumsAndProducts(f16x2)), ...since(80, ...extremes(f16x2))] },
  { name: "bf16", operations: [...since(80, bf16.fma, ...extremes(bf16x2)), ...since(90, bf16.add, bf16.mul)] },
  { name: "conversions", operations: conversions },
  { name: "special", operations: specialFunctions },
  { name: "integer", operations: integers },
  { name: "bits", operations: bits },
];

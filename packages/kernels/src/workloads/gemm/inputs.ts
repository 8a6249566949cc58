// Every input element is a function of seed and position, so the host and the checks know it without reading it back.
// inputs.cuh has the CUDA spelling.
import { mix, mixWgsl, randomWord } from "../../device/mix.ts";
import { mantissaBits } from "../../tiles/formats.ts";
import type { Shape } from "../../tiles/shape.ts";
import { isInteger, type Precision } from "./precisions.ts";

export const patterns = {
  /** Uniform between -1 and 1 before scaling, with every mantissa bit random. */
  random: 0,
  /** Whole numbers, whose products and sums are exact. */
  integers: 1,
  /** A is random and each column of B holds a single 1 or -1, so C must be A's own bits. */
  permutation: 2,
} as const;

/** A pair of input matrices. */
export interface Inputs extends Shape {
  pattern: number;
  seedA: number;
  seedB: number;
  /** For integers, how many values there are around 0. Otherwise the mantissa bits to set. */
  spread: number;
  /** XORed into A's random bits. All ones gives the complement of each sign and mantissa. */
  invert: number;
  /** For integers: 1 if the first product of every sum is the anchor. */
  anchored: number;
  /** Along K, A is scaled by up to this many powers of 256 either way, and B by the inverse. */
  scales: number;
  /** A, and so C, is scaled by 256 to the power of this, less `noGain`. */
  gain: number;
}

/** Scaling by 256 changes only the top bits of an exponent, so no more bits toggle and the card draws the same power. */
const scaleBits = 8;
const noGain = 8;
/** This many products in a row have the same scale. */
const scaleRun = 256;

export const gainOf = ({ gain }: Inputs): number => 2 ** (scaleBits * (gain - noGain));

/** The powers of 256 of an element. Every product has the gain alone, so all count alike in their sum. */
function scaleOf({ seedB, scales, gain }: Inputs, isB: boolean, depth: number): number {
  const own = (randomWord(~seedB, Math.floor(depth / scaleRun)) % (2 * scales + 1)) - scales;
  return isB ? -own : own + gain - noGain;
}

/** A's and B's factors of 1.5 x 2^23. Near that a float's lowest bit is worth 1, so whole sums set and clear it. */
const anchor = { a: 2048, b: 6144 };

export const inputParams = [
  "m",
  "k",
  "n",
  "pattern",
  "seedA",
  "seedB",
  "spread",
  "invert",
  "anchored",
  "scales",
  "gain",
] as const;

const seeded = (shape: Shape, seed: number) => ({
  ...shape,
  seedA: mix(seed),
  seedB: mix(~seed),
  invert: 0,
  anchored: 0,
  scales: 0,
  gain: noGain,
});

/** Random in every bit of `mantissa`, between -1 and 1. */
export const uniformInputs = (shape: Shape, seed: number, mantissa: number): Inputs => ({
  ...seeded(shape, seed),
  pattern: patterns.random,
  spread: mantissa,
});

/** Inputs that use every bit of the precision, and so draw the most power. */
export function randomInputs(precision: Precision, shape: Shape, seed: number): Inputs {
  const { input, usedMantissaBits = mantissaBits(input) } = precision;
  if (isInteger(precision)) return { ...seeded(shape, seed), pattern: patterns.integers, spread: 2 ** input.bits };
  // FP16 has room for three scales, and FP8 for one.
  const magnitudes =
    input.exponentBits >= 8
      ? { scales: 7, gain: noGain - 5 + (mix(seed + 1) % 11) }
      : { scales: Number(input.exponentBits === 5) };
  return { ...uniformInputs(shape, seed, usedMantissaBits), ...magnitudes };
}

/** Integers so small that no sum can round in a float. `bound` is for sums that are kept in fewer bits, without anchor. */
export function integerInputs({ input }: Precision, shape: Shape, seed: number, bound?: number): Inputs {
  const largest = Math.min(bound ?? 31, 2 ** (mantissaBits(input) + 1));
  const anchored = bound === undefined && input.bits >= 16 ? 1 : 0;
  // At the longest K the other products sum to about 2^16, which leaves 50 deviations before anything rounds.
  return { ...seeded(shape, seed), pattern: patterns.integers, spread: 2 * largest + 1, anchored };
}

/** Two permutation products that between them set and clear every sign and mantissa bit of every output. */
export function permutationInputs(precision: Precision, shape: Shape, seed: number): Inputs[] {
  // One scale, since tensor cores may align a small product with a zero times a large factor.
  const inputs = { ...randomInputs(precision, shape, seed), pattern: patterns.permutation, scales: 0 };
  return [inputs, { ...inputs, invert: 0xffffffff }];
}

/** The row of B that holds `column`'s 1 or -1. */
export const selectedRow = (inputs: Inputs, column: number) =>
  ((Math.imul(column, 40503) + inputs.seedB) >>> 0) % inputs.k;

const powersOfTwo = Float64Array.from({ length: 256 }, (_, exponent) => 2 ** (exponent - 127));

/** A[row][depth], or B[depth][row]. */
export function inputElement(inputs: Inputs, isB: boolean, row: number, depth: number): number {
  const { pattern, spread } = inputs;
  const index = row * inputs.k + depth;
  const word = isB ? randomWord(inputs.seedB, index) : randomWord(inputs.seedA, index) ^ inputs.invert;
  if (inputs.anchored && depth === 0) return isB ? anchor.b : anchor.a;
  if (pattern === patterns.integers) return (((word >>> 16) * spread) >>> 16) - (spread > 2 ? spread >>> 1 : 0);
  const sign = word >>> 31 ? -1 : 1;
  if (pattern === patterns.permutation && isB) return depth === selectedRow(inputs, row) ? sign : 0;
  // Each binade is half as likely as the one above it, down to the least that FP8 holds.
  const halvings = 1 + Math.clz32((word << 1) | (1 << 26));
  const mantissa = word & (-1 << Math.max(0, 23 - spread)) & 0x7fffff;
  const tail = spread > 23 ? mix(word >>> 0) >>> 3 : 0;
  return (
    sign *
    (1 + mantissa / 2 ** 23 + tail / 2 ** 52) *
    (powersOfTwo[127 + scaleBits * scaleOf(inputs, isB, depth) - halvings] as number)
  );
}

/** The same functions for the inputs in `p`. */
export const inputsWgsl = /* wgsl */ `${mixWgsl}

fn selected_row(column: u32) -> u32 { return (column * 40503 + p.seedB) % p.k; }

fn input_element(is_b: bool, row: u32, depth: u32) -> f32 {
  let word = random_word(select(p.seedA, p.seedB, is_b), row * p.k + depth) ^ select(p.invert, 0, is_b);
  if (p.anchored != 0 && depth == 0) { return select(${anchor.a}f, ${anchor.b}f, is_b); }
  if (p.pattern == ${patterns.integers}) {
    return f32(i32(((word >> 16) * p.spread) >> 16) - i32(select(0, p.spread >> 1, p.spread > 2)));
  }
  let sign = word & 0x80000000;
  if (p.pattern == ${patterns.permutation} && is_b) {
    return select(0, bitcast<f32>(sign | 0x3f800000), depth == selected_row(row));
  }
  let own = random_word(~p.seedB, depth / ${scaleRun}) % (2 * p.scales + 1) - p.scales;
  let scale = select(own + p.gain - ${noGain}, 0 - own, is_b);
  let exponent = 126 + ${scaleBits} * scale - countLeadingZeros((word << 1) | (1 << 26));
  return bitcast<f32>(sign | (exponent << 23) | (word & (0xffffffffu << (23 - p.spread)) & 0x7fffff));
}`;

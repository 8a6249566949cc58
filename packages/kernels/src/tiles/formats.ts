/** How a number is stored. `exponentBits` is 0 for integers. */
export interface Format {
  bits: number;
  exponentBits: number;
}

export const formats = {
  f64: { bits: 64, exponentBits: 11 },
  f32: { bits: 32, exponentBits: 8 },
  f16: { bits: 16, exponentBits: 5 },
  bf16: { bits: 16, exponentBits: 8 },
  e4m3: { bits: 8, exponentBits: 4 },
  i32: { bits: 32, exponentBits: 0 },
  i8: { bits: 8, exponentBits: 0 },
  i4: { bits: 4, exponentBits: 0 },
  b1: { bits: 1, exponentBits: 0 },
} as const satisfies Record<string, Format>;

export const formatParams = ["bits", "exponentBits"] as const;

export const mantissaBits = ({ bits, exponentBits }: Format) => bits - 1 - exponentBits;
const exponentBias = ({ exponentBits }: Format) => 2 ** (exponentBits - 1) - 1;

const scratch = new DataView(new ArrayBuffer(8));

/** The element at `index` of a packed array. */
export function loadElement(words: Uint32Array, index: number, format: Format): number {
  const { bits, exponentBits } = format;
  if (bits === 64) {
    scratch.setUint32(0, words[2 * index + 1] as number);
    scratch.setUint32(4, words[2 * index] as number);
    return scratch.getFloat64(0);
  }
  const perWord = 32 / bits;
  const topAligned = (words[Math.floor(index / perWord)] as number) << (32 - bits * ((index % perWord) + 1));
  if (exponentBits === 0) return bits === 1 ? topAligned >>> 31 : topAligned >> (32 - bits);
  const stored = topAligned >>> (32 - bits);
  const scale = 1 << mantissaBits(format);
  const fraction = (stored & (scale - 1)) / scale;
  const exponent = (stored >>> mantissaBits(format)) & ((1 << exponentBits) - 1);
  if (exponent === (1 << exponentBits) - 1) return Number.NaN;
  const magnitude = (exponent === 0 ? 2 * fraction : 1 + fraction) * 2 ** (exponent - exponentBias(format));
  return topAligned < 0 ? -magnitude : magnitude;
}

/** The same conversions for the format in `p`. WGSL has no 64-bit numbers. */
export const formatsWgsl = /* wgsl */ `
fn element_mask() -> u32 { return 0xffffffffu >> (32 - p.bits); }
fn dropped_bits() -> u32 { return 24 + p.exponentBits - p.bits; }
fn rebias() -> u32 { return (128u - (1u << (p.exponentBits - 1))) << 23; }

// Only for values that the format holds exactly.
fn encode(value: f32) -> u32 {
  if (p.exponentBits == 0) { return bitcast<u32>(i32(value)) & element_mask(); }
  if (value == 0) { return 0; }
  let single = bitcast<u32>(value);
  return ((single >> 31) << (p.bits - 1)) | (((single & 0x7fffffff) - rebias()) >> dropped_bits());
}

// Shaders may assume that NaN and infinity never occur, so those become a number that no check accepts.
fn decode_float(stored: u32) -> f32 {
  let magnitude = (stored & (element_mask() >> 1)) << dropped_bits();
  if (magnitude >> 23 == (1u << p.exponentBits) - 1) { return 1e30; }
  if (magnitude >> 23 == 0) { return 0; }
  return bitcast<f32>(((stored >> (p.bits - 1)) << 31) | (magnitude + rebias()));
}`;

/** WGSL for the stored bits of the element at `index` of `buffer`. */
export const loadWgsl = (buffer: string) => /* wgsl */ `
fn load_${buffer}(index: u32) -> u32 {
  let per_word = 32 / p.bits;
  return (${buffer}[index / per_word] >> (p.bits * (index % per_word))) & element_mask();
}`;

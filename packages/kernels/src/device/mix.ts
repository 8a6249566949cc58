// The hash behind every seeded input. Host and card must agree on it bit for bit; common.cuh has the CUDA spelling.

/** An odd number near 2^32 divided by the golden ratio, which spreads consecutive indices apart. */
export const golden = 0x9e3779b9;

/** Scrambles 32 bits, one to one. */
export function mix(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (second ^ (second >>> 16)) >>> 0;
}

/** The `index`th random word of a seed. */
export const randomWord = (seed: number, index: number) => mix(Math.imul(index, golden) ^ seed);

export const mixWgsl = /* wgsl */ `
const golden = ${golden}u;

fn mix_bits(value: u32) -> u32 {
  let first = (value ^ (value >> 16)) * 0x85ebca6bu;
  let second = (first ^ (first >> 13)) * 0xc2b2ae35u;
  return second ^ (second >> 16);
}

fn random_word(seed: u32, index: u32) -> u32 {
  return mix_bits((index * golden) ^ seed);
}`;

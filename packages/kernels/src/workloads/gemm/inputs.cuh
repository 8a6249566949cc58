// Seeded input elements, as in inputs.ts.
#pragma once
#include "../../device/common.cuh"

enum Pattern : u32 { RANDOM, INTEGERS, PERMUTATION };

struct Inputs {
  u32 m, k, n, pattern, seed_a, seed_b, spread, invert, anchored, scales, gain;
};

INLINE u32 selected_row(Inputs inputs, u32 column) { return (column * 40503 + inputs.seed_b) % inputs.k; }

INLINE u32 input_word(Inputs inputs, bool is_b, u32 row, u32 depth) {
  return random_word(is_b ? inputs.seed_b : inputs.seed_a, row * inputs.k + depth) ^ (is_b ? 0 : inputs.invert);
}

// A[row][depth], or B[depth][row], as far as a float holds it.
INLINE float input_element(Inputs inputs, bool is_b, u32 row, u32 depth) {
  u32 word = input_word(inputs, is_b, row, depth);
  u32 spread = inputs.spread;
  if (inputs.anchored && depth == 0) return is_b ? 6144 : 2048;
  if (inputs.pattern == INTEGERS) return (int)((word >> 16) * spread >> 16) - (int)(spread > 2 ? spread >> 1 : 0);
  u32 sign = word & 0x80000000;
  if (inputs.pattern == PERMUTATION && is_b) {
    return depth == selected_row(inputs, row) ? __uint_as_float(sign | 0x3f800000) : 0;
  }
  u32 own = random_word(~inputs.seed_b, depth / 256) % (2 * inputs.scales + 1) - inputs.scales;
  u32 scale = is_b ? -own : own + inputs.gain - 8;
  u32 exponent = 126 + 8 * scale - __clz(word << 1 | 1 << 26);
  return __uint_as_float(sign | exponent << 23 | (word & ~0u << (spread < 23 ? 23 - spread : 0) & 0x7fffff));
}

// The further mantissa bits of an FP64 element.
INLINE u32 input_tail(Inputs inputs, bool is_b, u32 row, u32 depth) {
  bool whole = inputs.pattern == INTEGERS || (inputs.pattern == PERMUTATION && is_b);
  return whole || inputs.spread <= 23 ? 0 : mix_bits(input_word(inputs, is_b, row, depth)) >> 3;
}

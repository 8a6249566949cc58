// What the attention kernels share: their arguments, and a warp's running softmax over 16 queries.
//
// Q and K are [2][heads * length][64] and V is transposed, [heads * length / 64][128][64], all in swizzled rows of 128
// bytes. The output is [heads * length][128].
#pragma once
#include "../../tiles/swizzled.cuh"

// `scale` turns a score into a power of 2. `turn` moves the tiles on to other blocks, and so to other SMs.
struct Attention {
  u32 heads, length, causal, turn;
  float scale;
};

#define ATTENTION_ARGUMENTS                                                                                  \
  const uint4* __restrict__ q, const uint4* __restrict__ k, const uint4* __restrict__ v, u32* __restrict__ out, \
      Attention problem

INLINE float minus_infinity() { return __uint_as_float(0xff800000); }

// Scores and outputs are accumulators of tensor cores, as bits: element 4c + 2r + e is in the warp's row lane / 4 + 8r,
// and in column 8c + 2 (lane % 4) + e.
struct Softmax {
  // What each row's exponents are taken from, and this lane's share of the sum of its weights.
  float top[2] = {minus_infinity(), minus_infinity()}, total[2] = {};
  // Whether the last scores raised `top`, and what that asks of the outputs so far.
  bool raised;
  float shrink[2] = {};

  // Hides the keys after each query. `lead` is the warp's first query less the first of these keys.
  template <u32 COUNT>
  METHOD void mask(u32 (&scores)[COUNT], int lead) {
    int last = lead + int(threadIdx.x % 32 / 4) - int(threadIdx.x % 4 * 2);
#pragma unroll
    for (int at = 0; at < COUNT; at++) {
      if (at / 4 * 8 + at % 2 - at / 2 % 2 * 8 > last) scores[at] = __float_as_uint(minus_infinity());
    }
  }

  // Turns scores into weights. `top` may lag by a factor of 256, which costs no precision and spares most rescaling.
  template <u32 COUNT>
  METHOD void weigh(u32 (&scores)[COUNT], float scale) {
    float most[2] = {minus_infinity(), minus_infinity()};
#pragma unroll
    for (u32 at = 0; at < COUNT; at++) most[at / 2 % 2] = fmaxf(most[at / 2 % 2], __uint_as_float(scores[at]));
    raised = __any_sync(~0u, most[0] * scale > top[0] + 8 || most[1] * scale > top[1] + 8);
    if (raised) {
#pragma unroll
      for (u32 row = 0; row < 2; row++) {
        float next = fmaxf(top[row], most[row] * scale);
        next = fmaxf(next, __shfl_xor_sync(~0u, next, 1));
        next = fmaxf(next, __shfl_xor_sync(~0u, next, 2));
        shrink[row] = power_of_two(top[row] - next);
        total[row] *= shrink[row];
        top[row] = next;
      }
    }
#pragma unroll
    for (u32 at = 0; at < COUNT; at++) {
      float weight = power_of_two(fma(__uint_as_float(scores[at]), scale, -top[at / 2 % 2]));
      total[at / 2 % 2] += weight;
      scores[at] = __float_as_uint(weight);
    }
  }

  METHOD void rescale(u32 (&outputs)[64]) {
    if (!raised) return;
#pragma unroll
    for (u32 at = 0; at < 64; at++) outputs[at] = __float_as_uint(__uint_as_float(outputs[at]) * shrink[at / 2 % 2]);
  }

  // `rows` is the output of the warp's first query.
  METHOD void store(u32* rows, const u32 (&outputs)[64]) {
#pragma unroll
    for (u32 row = 0; row < 2; row++) {
      float sum = total[row] + __shfl_xor_sync(~0u, total[row], 1);
      float inverse = 1 / (sum + __shfl_xor_sync(~0u, sum, 2));
      auto share = [&](u32 at) { return __float_as_uint(__uint_as_float(outputs[at]) * inverse); };
      u32* pairs = rows + (threadIdx.x % 32 / 4 + 8 * row) * 64 + threadIdx.x % 4;
#pragma unroll
      for (u32 column = 0; column < 16; column++) {
        pairs[4 * column] = round_pair<BF16>(share(4 * column + 2 * row), share(4 * column + 2 * row + 1));
      }
    }
  }
};

// Accumulators of 16 columns, rounded, are just the operand that the next product takes for 16 of its depth.
template <u32 STEPS>
INLINE void round_weights(u32 (&operands)[STEPS][4], const u32 (&weights)[8 * STEPS]) {
#pragma unroll
  for (u32 at = 0; at < 4 * STEPS; at++) operands[at / 4][at % 4] = round_pair<BF16>(weights[2 * at], weights[2 * at + 1]);
}

// What a transformer's kernels share, whatever their precision.
#pragma once
#include "functions.cuh"

// A layer norm's thread has one quad of a row, and a block of column sums has this many quads of each of its rows.
constexpr u32 NORM_THREADS = 192, NORM_BLOCKS_PER_SM = 6, SUM_QUADS = 16;
constexpr u32 REDUCTION_BYTES = 512;

#define EACH_ROW for (u32 row = blockIdx.x; row < rows; row += gridDim.x)

INLINE float highest(float4 quad) { return fmaxf(fmaxf(quad.x, quad.y), fmaxf(quad.z, quad.w)); }

// 2 to the power of each value times `scale`, less `shift`.
INLINE float4 powers(float4 quad, float scale, float shift) {
  return each([&](float value) { return fast_exp2(fmaf(value, scale, -shift)); }, quad);
}

// Combines a value from each of a block's threads, in a fixed order, and gives every thread the result.
struct Reduction {
  // Taking turns between two places saves a barrier.
  u32 turn = 0;

  template <u32 COUNT, typename Combine>
  METHOD void over_block(float (&values)[COUNT], Combine combine) {
    float* warps = (float*)shared + (turn ^= REDUCTION_BYTES / 8);
#pragma unroll
    for (u32 which = 0; which < COUNT; which++) {
#pragma unroll
      for (u32 apart = 16; apart > 0; apart /= 2) values[which] = combine(values[which], __shfl_xor_sync(~0u, values[which], apart));
      if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32 * COUNT + which] = values[which];
    }
    __syncthreads();
#pragma unroll
    for (u32 which = 0; which < COUNT; which++) values[which] = warps[which];
#pragma unroll 1
    for (u32 warp = 1; warp < blockDim.x / 32; warp++) {
#pragma unroll
      for (u32 which = 0; which < COUNT; which++) values[which] = combine(values[which], warps[warp * COUNT + which]);
    }
  }

  template <u32 COUNT>
  METHOD void sums(float (&values)[COUNT]) { over_block(values, [](float a, float b) { return a + b; }); }

  METHOD float sum(float value) {
    float values[] = {value};
    sums(values);
    return values[0];
  }

  METHOD float most(float value) {
    float values[] = {value};
    over_block(values, [](float a, float b) { return fmaxf(a, b); });
    return values[0];
  }
};

#define ADAM u32 count, float rate, float beta1, float beta2, float epsilon, float decay

// `factors` are those that the `clip` operation makes.
INLINE float4 adam_step(float4 gradient, float4 factors, float4& weights, float4& mean, float4& square, ADAM) {
  float4 clipped = gradient * factors.x;
  float4 first = mean * beta1 + clipped * (1 - beta1), second = square * beta2 + clipped * clipped * (1 - beta2);
  auto move = [&](float weight, float first, float second) {
    return weight * (1 - rate * decay) - rate * first * factors.y / (sqrtf(second * factors.z) + epsilon);
  };
  float4 moved = each(move, weights, first, second);
  mean = first, square = second;
  return weights = moved;
}

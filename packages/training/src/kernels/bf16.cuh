// BF16, which is the upper half of FP32. Cards round to it from compute capability 8.0 on.
#pragma once
#include "quads.cuh"

struct alignas(8) Bf16Quad {
  u32 x, y;
};

#ifdef __CUDACC__
INLINE u32 narrow_to_bf16(float low, float high) {
  u32 pair;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
}
#endif

INLINE float4 widen(Bf16Quad quad) {
  return make_float4(__uint_as_float(quad.x << 16), __uint_as_float(quad.x & 0xffff0000), __uint_as_float(quad.y << 16),
                     __uint_as_float(quad.y & 0xffff0000));
}

INLINE void store(Bf16Quad& target, float4 value) {
  target = {narrow_to_bf16(value.x, value.y), narrow_to_bf16(value.z, value.w)};
}

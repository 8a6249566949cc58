// Kernels move four channels at a time, stored in FP32, FP16 or BF16, and compute in FP32.
#pragma once
#include "../../../kernels/src/device/common.cuh"

#define IN(Type) const Type* __restrict__
#define OUT(Type) Type* __restrict__
#define EACH_QUAD for (u32 index = thread_index(); index < count; index += thread_count())

#ifdef __CUDACC__
INLINE float widen_half(u32 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)bits));
  return value;
}

INLINE u32 narrow_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif

INLINE float4 widen(float4 quad) { return quad; }
INLINE float4 widen(uint2 quad) {
  return make_float4(widen_half(quad.x), widen_half(quad.x >> 16), widen_half(quad.y), widen_half(quad.y >> 16));
}

INLINE void store(float4& target, float4 value) { target = value; }
INLINE void store(uint2& target, float4 value) {
  target = make_uint2(narrow_to_half(value.x) | narrow_to_half(value.y) << 16,
                      narrow_to_half(value.z) | narrow_to_half(value.w) << 16);
}

template <typename Function, typename... Quads>
INLINE float4 each(Function function, Quads... quads) {
  return make_float4(function(quads.x...), function(quads.y...), function(quads.z...), function(quads.w...));
}

INLINE float4 splat(float value) { return make_float4(value, value, value, value); }
INLINE float4 operator+(float4 a, float4 b) { return each([](float a, float b) { return a + b; }, a, b); }
INLINE float4 operator-(float4 a, float4 b) { return each([](float a, float b) { return a - b; }, a, b); }
INLINE float4 operator*(float4 a, float4 b) { return each([](float a, float b) { return a * b; }, a, b); }
INLINE float4 operator*(float4 a, float b) { return a * splat(b); }

INLINE float4 scale_and_shift(float4 x, float4 scale, float4 shift) {
  return each([](float x, float scale, float shift) { return fmaf(x, scale, shift); }, x, scale, shift);
}

// Unlike fmaxf, this lets a NaN through to the loss, where it is seen.
INLINE float4 rectify(float4 value) { return each([](float value) { return value < 0 ? 0 : value; }, value); }

INLINE float4 where_positive(float4 gate, float4 value) {
  return each([](float gate, float value) { return gate <= 0 ? 0 : value; }, gate, value);
}

// The conversions and special functions that training's kernels ask for by instruction.
#pragma once
#include "emulation.h"

inline float widen_half(unsigned bits) { return reinterpret<_Float16>((unsigned short)bits); }
inline unsigned narrow_to_half(float value) { return reinterpret<unsigned short>((_Float16)value); }

inline unsigned narrow_to_bf16(float low, float high) {
  auto round = [](unsigned bits) { return (bits + 0x7fff + (bits >> 16 & 1)) >> 16; };
  return round(__float_as_uint(low)) | round(__float_as_uint(high)) << 16;
}

inline float fast_exp2(float x) { return exp2f(x); }
inline float fast_tanh(float x) { return tanhf(x); }

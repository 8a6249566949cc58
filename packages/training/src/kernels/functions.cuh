// A transformer's nonlinear functions, by the special function units.
#pragma once
#include "quads.cuh"

constexpr float LOG2_E = 1.44269504f, LOWEST = -3e38f;

INLINE float total(float4 quad) { return quad.x + quad.y + quad.z + quad.w; }

#ifdef __CUDACC__
INLINE float fast_exp2(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

// The instruction has 11 bits, which is enough for BF16 alone. Only those kernels are built for cards that have it.
INLINE float fast_tanh(float x) {
#if __CUDA_ARCH__ >= 800
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return tanhf(x);
#endif
}
#endif

// GPT-2's GELU is x times a gate of (1 + tanh(LINEAR x + CUBIC x^3)) / 2.
constexpr float GELU_LINEAR = 0.797884561f, GELU_CUBIC = 0.044715f * GELU_LINEAR;

INLINE float gelu_gate(float x) { return fmaf(0.5f, fast_tanh(x * fmaf(GELU_CUBIC, x * x, GELU_LINEAR)), 0.5f); }

INLINE float4 gelu(float4 x) { return each([](float x) { return x * gelu_gate(x); }, x); }

INLINE float4 gelu_slope(float4 x) {
  auto slope = [](float x) {
    float gate = gelu_gate(x);
    return fmaf(fmaf(-gate, gate, gate), x * fmaf(6 * GELU_CUBIC, x * x, 2 * GELU_LINEAR), gate);
  };
  return each(slope, x);
}

// SGD with momentum.
#pragma once
#include "quads.cuh"

#define OPTIMIZER u32 count, float rate, float momentum, float unscale

INLINE float4 descend(float4 gradient, float4& weights, float4& velocity, float rate, float momentum) {
  float4 speed = velocity * momentum + gradient, moved = weights - speed * rate;
  velocity = speed;
  return weights = moved;
}

#define MIXED_UPDATE(name, Quad)                                                                                          \
  KERNEL name(IN(Quad) gradient, OUT(float4) weights, OUT(float4) velocity, OUT(Quad) copy, OPTIMIZER) {                  \
    EACH_QUAD store(copy[index], descend(widen(gradient[index]) * unscale, weights[index], velocity[index], rate, momentum)); \
  }

// targets: 60
// geometry: BLOCK_THREADS
// Every kernel of a training step but the convolutions. Those that touch activations are built for both precisions.
#include "statistics.cuh"
#include "windows.cuh"

#define EACH_QUAD for (u32 index = thread_index(); index < count; index += thread_count())

namespace singles {
typedef float4 Quad;
#define NAMED(name) name##_f32
#include "channels.cuh"
#include "elements.cuh"
#include "pooling.cuh"
#undef NAMED
}

namespace halves {
typedef uint2 Quad;
#define NAMED(name) name##_f16
#include "channels.cuh"
#include "elements.cuh"
#include "pooling.cuh"
#undef NAMED
}

#define OPTIMIZER u32 count, float rate, float momentum, float unscale

INLINE float4 descend(float4 gradient, float4& weights, float4& velocity, float rate, float momentum) {
  float4 speed = velocity * momentum + gradient, moved = weights - speed * rate;
  velocity = speed;
  return weights = moved;
}

KERNEL update_f32(IN(float4) gradient, OUT(float4) weights, OUT(float4) velocity, OPTIMIZER) {
  EACH_QUAD descend(gradient[index] * unscale, weights[index], velocity[index], rate, momentum);
}

KERNEL update_f16(IN(uint2) gradient, OUT(float4) weights, OUT(float4) velocity, OUT(uint2) copy, OPTIMIZER) {
  EACH_QUAD store(copy[index], descend(widen(gradient[index]) * unscale, weights[index], velocity[index], rate, momentum));
}

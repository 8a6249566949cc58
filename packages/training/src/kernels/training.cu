// targets: 60
// geometry: BLOCK_THREADS
// Every kernel of a training step but the convolutions. Those that touch activations are built for FP32 and FP16.
#include "descent.cuh"
#include "statistics.cuh"
#include "windows.cuh"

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

KERNEL update_f32(IN(float4) gradient, OUT(float4) weights, OUT(float4) velocity, OPTIMIZER) {
  EACH_QUAD descend(gradient[index] * unscale, weights[index], velocity[index], rate, momentum);
}

MIXED_UPDATE(update_f16, uint2)

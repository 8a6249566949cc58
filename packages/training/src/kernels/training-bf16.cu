// targets: 80
// The kernels of training.cu, transformer.cu and parallel.cu in BF16.
#include "bf16.cuh"
#include "descent.cuh"
#include "rows.cuh"
#include "statistics.cuh"
#include "windows.cuh"

namespace brain_floats {
typedef Bf16Quad Quad;
#define NAMED(name) name##_bf16
#include "../parallel/buckets.cuh"
#include "channels.cuh"
#include "elements.cuh"
#include "pooling.cuh"
#include "transformer.cuh"
#undef NAMED
}

MIXED_UPDATE(update_bf16, Bf16Quad)

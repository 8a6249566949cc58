// targets: 60
#include "../kernels/quads.cuh"

namespace singles {
typedef float4 Quad;
#define NAMED(name) name##_f32
#include "buckets.cuh"
#undef NAMED
}

namespace halves {
typedef uint2 Quad;
#define NAMED(name) name##_f16
#include "buckets.cuh"
#undef NAMED
}

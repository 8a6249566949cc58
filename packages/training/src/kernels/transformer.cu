// targets: 60
// geometry: NORM_THREADS NORM_BLOCKS_PER_SM SUM_QUADS REDUCTION_BYTES
// A transformer's kernels in FP32 and FP16, and those that have one precision.
#include "rows.cuh"

namespace singles {
typedef float4 Quad;
#define NAMED(name) name##_f32
#include "../methods/unfused-attention.cuh"
#include "transformer.cuh"
#undef NAMED
}

namespace halves {
typedef uint2 Quad;
#define NAMED(name) name##_f16
#include "../methods/unfused-attention.cuh"
#include "transformer.cuh"
#undef NAMED
}

KERNEL tokenize(IN(float4) draws, OUT(float4) tokens, u32 count, u32 words) {
  EACH_QUAD tokens[index] = each([&](float draw) { return (float)((u32)((draw + 1) * 0x1p23f) % words); }, draws[index]);
}

KERNEL embed(IN(float) tokens, IN(float4) words, IN(float4) positions, OUT(float4) x, u32 count, u32 quads, u32 length) {
  EACH_QUAD x[index] = words[(u32)tokens[index / quads] * quads + index % quads] + positions[index % (length * quads)];
}

// Lists each word's rows in order, so that their gradients are added without atomics: first each word's first row, and
// then each row's next of the same word.
KERNEL link_tokens(IN(float4) tokens, OUT(u32) links, u32 count, u32 words) {
  EACH_QUAD {
    u32 from = index < words ? 0 : index - words + 1, found = ~0u;
    float wanted = index < words ? index : ((const float*)tokens)[index - words];
    auto look = [&](u32 quad, u32 least) {
      auto mark = [&](float token, u32 row) { found = token == wanted && row >= least ? row : found; };
      float4 four = tokens[quad];
      mark(four.w, 4 * quad + 3), mark(four.z, 4 * quad + 2), mark(four.y, 4 * quad + 1), mark(four.x, 4 * quad);
    };
    // Going down without a branch, all lanes read the same tokens and many loads are in flight.
    u32 quad = (count - words) / 4;
#pragma unroll 16
    for (; quad > from / 4 + 1; quad--) look(quad - 1, 0);
    if (quad > from / 4) look(quad - 1, from);
    links[index] = found;
  }
}

KERNEL clip(IN(float4) squares, OUT(float4) steps, OUT(float4) factors, u32 count, float unscale, float most, float beta1, float beta2) {
  float4 sums = {};
#pragma unroll 8
  EACH_QUAD sums = sums + squares[index];
  float norm = sqrtf(Reduction().sum(total(sums))) * unscale;
  if (threadIdx.x > 0) return;
  float step = ++steps->x;
  *factors = make_float4(unscale * fminf(1, most / (norm + 1e-6f)), 1 / (1 - powf(beta1, step)), 1 / (1 - powf(beta2, step)), norm);
}

KERNEL adam(IN(float4) gradient, IN(float4) factors, OUT(float4) weights, OUT(float4) mean, OUT(float4) square, ADAM) {
  EACH_QUAD adam_step(gradient[index], *factors, weights[index], mean[index], square[index], count, rate, beta1, beta2, epsilon, decay);
}

// targets: 60
// FP32 convolution by the GEMM's own outer products, as in frame.ts and cores.ts.
#include "../../../../kernels/src/tiles/outer-products.cuh"
#include "products.cuh"

constexpr u32 DEPTH = 8;
// Puts the two halves of a stage in different banks, for operands that are turned as they are stored.
constexpr u32 PADDING = 4;

// Brings one operand from global memory, through registers, into two stages of shared memory.
template <typename Product, Operand OF, u32 SIDE, u32 THREADS>
struct Loader {
  static constexpr bool ALONG_K = OF == A ? Product::A_ALONG_K : Product::B_ALONG_K;
  static constexpr u32 WIDTH = (ALONG_K ? DEPTH : SIDE) / 4, LOADS = SIDE * DEPTH / 4 / THREADS, SPACING = THREADS / WIDTH;
  static constexpr u32 PITCH = SIDE + PADDING, STAGE_VECTORS = DEPTH * PITCH / 4;

  const Product& product;
  const float4* __restrict__ source;
  u32 inner = threadIdx.x % WIDTH, outer = threadIdx.x / WIDTH;
  Spot gemm_rows[LOADS];
  float4 next[LOADS];

  METHOD Loader(const Product& product, const float4* source, u32 tile) : product(product), source(source) {
#pragma unroll
    for (u32 load = 0; load < LOADS; load++) {
      gemm_rows[load] = product.gemm_row(OF, ALONG_K ? tile * SIDE + outer + load * SPACING : tile * WIDTH + inner);
    }
  }

  METHOD void fetch(u32 step) {
#pragma unroll
    for (u32 load = 0; load < LOADS; load++) {
      Spot spot = gemm_rows[load] + product.depth(OF, ALONG_K ? step * WIDTH + inner : step * DEPTH + outer + load * SPACING);
      next[load] = product.has(OF, spot) ? source[spot.offset] : float4{};
    }
  }

  METHOD void stash(uint4* stage) const {
#pragma unroll
    for (u32 load = 0; load < LOADS; load++) {
      if (!ALONG_K) {
        ((float4*)stage)[(outer + load * SPACING) * PITCH / 4 + inner] = next[load];
        continue;
      }
      float* target = (float*)stage + 4 * inner * PITCH + outer + load * SPACING;
      target[0] = next[load].x, target[PITCH] = next[load].y, target[2 * PITCH] = next[load].z, target[3 * PITCH] = next[load].w;
    }
  }
};

template <typename Product, u32 HEIGHT, u32 WIDTH, u32 ROWS, u32 COLUMNS>
INLINE void convolve(const float4* a, const float4* b, float4* c, float4* partials, const Params& p) {
  using Outputs = OuterProducts<FloatSum<float>, HEIGHT, WIDTH, DEPTH, ROWS, COLUMNS, 8, PADDING>;
  u32 tile_column = blockIdx.x % p.tiles_across, tile_row = blockIdx.x / p.tiles_across % p.tiles_down;
  u32 layer = blockIdx.x / p.tiles_across / p.tiles_down, split = layer % p.splits, plane = layer / p.splits / p.phases;
  Product product(p, layer / p.splits % p.phases);
  Loader<Product, A, HEIGHT, Outputs::THREADS> left(product, a + plane * p.a_plane, tile_row);
  Loader<Product, B, WIDTH, Outputs::THREADS> right(product, b + plane * p.b_plane, tile_column);
  Outputs outputs;

  constexpr u32 A_VECTORS = decltype(left)::STAGE_VECTORS, STAGE_VECTORS = A_VECTORS + decltype(right)::STAGE_VECTORS;
  u32 stage = 0;
  auto fetch = [&](u32 step) { left.fetch(step), right.fetch(step); };
  auto take = [&](u32 depth) { outputs.load(depth % 2, shared + stage, shared + stage + A_VECTORS, depth); };
  auto begin_stage = [&] {
    left.stash(shared + stage), right.stash(shared + stage + A_VECTORS);
    __syncthreads();
    take(0);
  };
  u32 first = split * p.split_steps, end = min(first + p.split_steps, (product.length + DEPTH - 1) / DEPTH);
  if (first < end) fetch(first), begin_stage();
  for (u32 step = first; step < end; step++) {
    fetch(step + 1);
#pragma unroll
    for (u32 depth = 0; depth < DEPTH - 1; depth++) take(depth + 1), outputs.multiply(depth % 2, depth);
    // The last step's arithmetic hides the wait for the next stage's first.
    stage ^= STAGE_VECTORS;
    begin_stage();
    outputs.multiply(1, DEPTH - 1);
  }

  // Multiplying by a hidden 1 gives the stores registers of their own. Else they tie the accumulators to ones that clash.
  float one = min(p.splits, 1u);
  float4* result = (p.splits == 1 ? c : partials + split * p.result_quads) + plane * p.c_plane;
#pragma unroll
  for (u32 row = 0; row < ROWS; row++) {
    u32 start = product.row(tile_row * HEIGHT + (outputs.first_a + row / 4 * Outputs::LANES_DOWN) * 4 + row % 4);
#pragma unroll
    for (u32 column = 0; column < COLUMNS; column += 4) {
      u32 quad = tile_column * WIDTH / 4 + outputs.first_b + column / 4 * 8;
      auto sum = [&](u32 lane) { return outputs.acc[row][column + lane].total * one; };
      if (start != OUTSIDE && quad < product.row_quads) result[start + quad] = make_float4(sum(0), sum(1), sum(2), sum(3));
    }
  }
}

#define TILING(name, Product, height, width, rows, columns)                                                 \
  KERNEL __launch_bounds__(height / rows * width / columns, 4)                                              \
      convolve_##name##_##height##x##width(const float4* a, const float4* b, float4* c, float4* partials, Params p) { \
    convolve<Product, height, width, rows, columns>(a, b, c, partials, p);                                  \
  }

#define PASS(name, Product) \
  TILING(name, Product, 128, 64, 8, 8) TILING(name, Product, 64, 64, 8, 4) TILING(name, Product, 32, 32, 4, 4)

PASS(y, Forward)
PASS(w, WeightGradient)
PASS(x, InputGradient<false>)
PASS(strided_x, InputGradient<true>)

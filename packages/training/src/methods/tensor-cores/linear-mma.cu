// targets: 80
// A linear layer's three products in BF16, for cards with mma and without wgmma. A block makes 128 x 128 of the result.
#include "tiles.cuh"

constexpr u32 LINEAR_THREADS = 256, LINEAR_STAGES = 3;

// `m` and `n` are multiples of 128, and `k` of 64.
template <bool A_TRANSPOSED, bool B_TRANSPOSED>
INLINE void multiply_by_mma(const uint4* a, const uint4* b, uint4* c, u32 m, u32 n, u32 k) {
  // Blocks that run together go down eight tiles before they go across, and so share operands in the L2 cache.
  u32 band = blockIdx.x / (n / 16), height = min(8u, m / 128 - 8 * band), place = blockIdx.x % (n / 16);
  u32 row = 128 * (8 * band + place % height), column = place / height * 128, warp = threadIdx.x / 32;
  auto stage = [&](u32 step) { return shared + step % LINEAR_STAGES * 4 * TILE_VECTORS; };
  auto copy = [&](uint4* tile, const uint4* matrix, bool is_transposed, u32 side, u32 first, u32 step) {
    u32 pitch = (is_transposed ? side : k) / 8;
    copy_tile<LINEAR_THREADS>(tile, matrix + (is_transposed ? 64 * step * pitch + first / 8 : first * pitch + 8 * step), pitch);
  };
  auto fetch = [&](u32 step) {
    UNROLLED for (u32 half = 0; half < 2; half++) {
      if (step >= k / 64) break;
      copy(stage(step) + half * TILE_VECTORS, a, A_TRANSPOSED, m, row + 64 * half, step);
      copy(stage(step) + (2 + half) * TILE_VECTORS, b, B_TRANSPOSED, n, column + 64 * half, step);
    }
    commit_copies();
  };

  Sums sums[2] = {};
  fetch(0), fetch(1);
  for (u32 step = 0; step < k / 64; step++) {
    await_copies<1>();
    __syncthreads();
    fetch(step + 2);
    Fragments left[2];
    UNROLLED for (u32 half = 0; half < 2; half++) {
      load_fragments<A_TRANSPOSED>(left[half], stage(step) + warp / 4 * TILE_VECTORS, warp / 2 % 2 * 2 + half);
    }
    multiply_in_warp<B_TRANSPOSED, 2>(sums, left, stage(step) + (2 + warp % 2) * TILE_VECTORS);
  }
  __syncthreads();
  UNROLLED for (u32 half = 0; half < 2; half++) {
    uint4* target = c + (row + warp / 2 * 32 + 16 * half) * (n / 8) + column / 8 + warp % 2 * 8;
    store_rows(target, n / 8, sums[half], shared + (2 * warp + half) * 128);
  }
}

#define MMA_PASS(name, a_transposed, b_transposed)                                                            \
  constexpr u32 name##_shared_bytes = LINEAR_STAGES * 4 * TILE_BYTES;                                         \
  KERNEL __launch_bounds__(LINEAR_THREADS, 1) name(IN(uint4) a, IN(uint4) b, OUT(uint4) c, u32 m, u32 n, u32 k) { \
    multiply_by_mma<a_transposed, b_transposed>(a, b, c, m, n, k);                                            \
  }

MMA_PASS(linear_mma_y, false, false)
MMA_PASS(linear_mma_x, false, true)
MMA_PASS(linear_mma_w, true, true)

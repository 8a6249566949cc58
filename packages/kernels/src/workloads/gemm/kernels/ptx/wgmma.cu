// targets: 90a
// GEMM on Hopper. A cluster has a tile of 256 x 256, whose B its blocks share. Each warpgroup multiplies 64 rows. Operands
// are stored as in mma.cuh, so a stage's part of each is contiguous. A cluster takes tile after tile, so the next loads
// hide behind the last stores.
#include "../../../../tiles/cluster.cuh"
#include "tiles.cuh"

constexpr u32 TILE = 256;

// A stage has one panel of A and two of B.
using Ring = StageRing<4, 3>;

template <typename Visit>
INLINE void for_each_tile(Problem problem, Visit visit) {
  for (u32 tile = blockIdx.x / 2; tile < problem.m / TILE * (problem.n / TILE); tile += gridDim.x / 2) {
    visit(tile_corner<TILE, TILE>(problem, tile));
  }
}

INLINE void load_tile(Ring& ring, const uint4* a, const uint4* b, Problem problem, Place corner) {
  const uint4* rows = a + (corner.row + 128 * cluster_rank()) * 8;
  const uint4* columns = b + (corner.column + 128 * cluster_rank()) * 8;
  for (u32 stage = 0; stage < problem.stages; stage++, ring.advance()) {
    ring.begin_filling();
    copy_bulk(ring.stage(), rows, PANEL_BYTES, ring.full());
    copy_bulk_to_both(ring.stage() + (1 + cluster_rank()) * PANEL_BYTES, columns, PANEL_BYTES, ring.full());
    rows += problem.m * 8;
    columns += problem.n * 8;
  }
}

template <Operand OPERAND>
INLINE void accumulate(Ring& ring, u32 (&acc)[128], u32 stages, u32 warp) {
  u32 previous = 0;
#pragma unroll 1
  for (u32 stage = 0; stage < stages; stage++, ring.advance()) {
    u64 rows = describe_rows(ring.stage() + warp / 4 * PANEL_BYTES / 2);
    u64 columns = describe_rows(ring.stage() + PANEL_BYTES);
    ring.await_full();
    begin_products();
#pragma unroll
    for (u32 step = 0; step < 4; step++) wgmma<OPERAND>(acc, rows + 2 * step, columns + 2 * step);
    commit_products();
    await_earlier_products();
    if (stage > 0) release(previous);
    previous = ring.free();
  }
  await_all_products(acc);
  release(previous);
}

// FP8 tensor cores keep about 14 bits of a sum, so each stage's sums go on in true FP32, as cuBLAS has it. The registers
// have room for half of the columns at a time. While one warpgroup adds, the other has the tensor cores.
template <>
METHOD void accumulate<E4M3>(Ring& ring, u32 (&acc)[128], u32 stages, u32 warp) {
  u32 part[64] = {};
#pragma unroll 1
  for (u32 stage = 0; stage < stages; stage++, ring.advance()) {
    u64 rows = describe_rows(ring.stage() + warp / 4 * PANEL_BYTES / 2);
    ring.await_full();
#pragma unroll
    for (u32 half = 0; half < 2; half++) {
      u64 columns = describe_rows(ring.stage() + (1 + half) * PANEL_BYTES);
      begin_products();
      wgmma_fp8<false>(part, rows, columns);
#pragma unroll
      for (u32 step = 1; step < 4; step++) wgmma_fp8<true>(part, rows + 2 * step, columns + 2 * step);
      commit_products();
      await_products<0>(part);
      if (half == 1) release(ring.free());
      add_floats(acc + 64 * half, part);
    }
  }
}

template <Operand OPERAND>
INLINE void multiply_tile(Ring& ring, void* c, Problem problem, Place corner, u32 warp) {
  u32 lane = threadIdx.x % 32;
  u32 acc[128] = {};
  __builtin_assume(problem.stages > 0);
  accumulate<OPERAND>(ring, acc, problem.stages, warp);
  Place first = {corner.row + 128 * cluster_rank() + 16 * warp + lane / 4, corner.column + lane % 4 * 2};
  store_pairs<OPERAND, 2, 32>(c, problem, first, [&](u32 row, u32 column) { return acc + 4 * column + 2 * row; });
}

template <Operand OPERAND, u32 THREADS>
INLINE void run_gemm(GEMM_ARGUMENTS) {
  run_cluster<Ring, THREADS>(
      [&](Ring& ring) { for_each_tile(problem, [&](Place corner) { load_tile(ring, a, b, problem, corner); }); },
      [&](Ring& ring, u32 warp) {
        for_each_tile(problem, [&](Place corner) { multiply_tile<OPERAND>(ring, c, problem, corner, warp); });
      });
}

#define WGMMA_KERNEL(name, operand, threads)                                            \
  constexpr u32 name##_shared_bytes = Ring::SHARED_BYTES;                               \
  KERNEL __cluster_dims__(2, 1, 1) __launch_bounds__(threads, 1) name(GEMM_ARGUMENTS) { \
    run_gemm<operand, threads>(a, b, c, problem);                                       \
  }

WGMMA_KERNEL(wgmma_tf32_256x32x256, TF32, LEAN_THREADS)
WGMMA_KERNEL(wgmma_fp16_256x64x256, F16, LEAN_THREADS)
WGMMA_KERNEL(wgmma_bf16_256x64x256, BF16, LEAN_THREADS)
WGMMA_KERNEL(wgmma_fp8_256x128x256, E4M3, ROOMY_THREADS)
WGMMA_KERNEL(wgmma_int8_256x128x256, I8, LEAN_THREADS)

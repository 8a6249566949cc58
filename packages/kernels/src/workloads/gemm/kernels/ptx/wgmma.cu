// targets: 90a
// GEMM on Hopper. Two blocks form a cluster with a tile of 256 x 256, and share B. In each, one thread keeps the TMA
// filling stages, while two warpgroups multiply 64 rows each. Operands are stored as in mma.cuh, so a stage's
// part of each is contiguous. A cluster takes tile after tile, so the next loads hide behind the last stores.
#include "hopper.cuh"
#include "tiles.cuh"

constexpr u32 TILE = 256, STAGES = 4, MULTIPLYING_THREADS = 256;
// A panel is 128 rows. A stage has one of A and two of B.
constexpr u32 PANEL_BYTES = 128 * 128, STAGE_BYTES = 3 * PANEL_BYTES;

// A position in the ring of stages. A stage is `full` when its bytes have come, and `free` when both blocks are done.
struct Ring {
  u32 start = (shared_address(shared) + 1023) & ~1023u;
  u32 slot = 0, parity = 0;

  METHOD u32 stage() { return start + slot * STAGE_BYTES; }
  METHOD u32 full() { return start + STAGES * STAGE_BYTES + 16 * slot; }
  METHOD u32 free() { return full() + 8; }

  METHOD void advance() {
    slot = (slot + 1) % STAGES;
    parity ^= slot == 0;
  }
};

INLINE u32 cluster_rank() { return blockIdx.x % 2; }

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
    await_phase(ring.free(), ring.parity ^ 1);
    arrive_expecting(ring.full(), STAGE_BYTES);
    copy_bulk(ring.stage(), rows, PANEL_BYTES, ring.full());
    copy_bulk_to_both(ring.stage() + (1 + cluster_rank()) * PANEL_BYTES, columns, PANEL_BYTES, ring.full());
    rows += problem.m * 8;
    columns += problem.n * 8;
  }
}

template <Operand OPERAND>
INLINE void multiply_tile(Ring& ring, void* c, Problem problem, Place corner, u32 warp) {
  u32 lane = threadIdx.x % 32;
  u32 acc[128] = {};
  u32 previous = 0;
  __builtin_assume(problem.stages > 0);
#pragma unroll 1
  for (u32 stage = 0; stage < problem.stages; stage++, ring.advance()) {
    u64 rows = describe_rows(ring.stage() + warp / 4 * PANEL_BYTES / 2);
    u64 columns = describe_rows(ring.stage() + PANEL_BYTES);
    await_phase(ring.full(), ring.parity);
    begin_products();
#pragma unroll
    for (u32 step = 0; step < 4; step++) wgmma<OPERAND>(acc, rows + 2 * step, columns + 2 * step);
    commit_products();
    await_earlier_products();
    if (stage > 0 && lane < 2) arrive_at_block(previous, lane);
    previous = ring.free();
  }
  await_all_products(acc);
  if (lane < 2) arrive_at_block(previous, lane);

  Place first = {corner.row + 128 * cluster_rank() + 16 * warp + lane / 4, corner.column + lane % 4 * 2};
  store_pairs<OPERAND, 2, 32>(c, problem, first, [&](u32 row, u32 column) { return acc + 4 * column + 2 * row; });
}

template <Operand OPERAND>
INLINE void run_gemm(GEMM_ARGUMENTS) {
  if (threadIdx.x < STAGES) {
    Ring ring;
    ring.slot = threadIdx.x;
    init_barrier(ring.full(), 1);
    init_barrier(ring.free(), 2 * MULTIPLYING_THREADS / 32);
  }
  sync_cluster();
  Ring ring;
  // Read from one lane, so that the compiler knows it to be the same in all.
  u32 warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  if (warp < MULTIPLYING_THREADS / 32) {
    for_each_tile(problem, [&](Place corner) { multiply_tile<OPERAND>(ring, c, problem, corner, warp); });
  } else if (threadIdx.x == MULTIPLYING_THREADS) {
    for_each_tile(problem, [&](Place corner) { load_tile(ring, a, b, problem, corner); });
  }
  // A block's shared memory must outlast its partner's last arrival there.
  __syncwarp();
  sync_cluster();
}

// Shared memory holds the stages, room to align them, and their barriers.
#define WGMMA_KERNEL(name, operand)                                                                      \
  constexpr u32 name##_shared_bytes = STAGES * STAGE_BYTES + 1024 + 16 * STAGES;                         \
  KERNEL __cluster_dims__(2, 1, 1) __launch_bounds__(MULTIPLYING_THREADS + 32, 1) name(GEMM_ARGUMENTS) { \
    run_gemm<operand>(a, b, c, problem);                                                                 \
  }

WGMMA_KERNEL(wgmma_tf32_256x32x256, TF32)
WGMMA_KERNEL(wgmma_fp16_256x64x256, F16)
WGMMA_KERNEL(wgmma_bf16_256x64x256, BF16)
WGMMA_KERNEL(wgmma_int8_256x128x256, I8)

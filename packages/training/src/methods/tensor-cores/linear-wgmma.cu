// targets: 90a
// geometry: CLUSTER_TILE FEWEST_STEPS
// A linear layer's three products in BF16 on Hopper, with the bias and GELU that follow. As in GEMM's wgmma.cu, a
// cluster of two blocks takes one 256 x 256 tile after another, and shares B. But the operands are plain row-major
// matrices, which the TMA cuts into tiles and pads with zeros. And K is short, so a finished tile is rounded and held in
// registers, to be finished and stored in pieces while the tensor cores work on the next.
#include "../../../../kernels/src/tiles/cluster.cuh"
#include "../../kernels/functions.cuh"
#include "tiles.cuh"

constexpr u32 CLUSTER_TILE = 256;
// A warp stores its 16 x 256 results in this many pieces of 8 x 64, one in each step along K.
constexpr u32 FEWEST_STEPS = 8;
// A stage has two tiles of A and four of B. Behind the ring, each warp has room for a piece.
typedef StageRing<4, 3> Ring;
constexpr u32 PIECE_BYTES = 1024, FIRST_PIECE = Ring::STAGES * Ring::STAGE_BYTES + 128;

struct alignas(64) TensorMap {
  u32 opaque[32];
};

// Each of `splits` parts of K has `steps` steps of 64.
struct Problem {
  u32 m, n, steps, splits;
};

// PARTIAL stores each split's sums in FP32.
enum Epilogue { PLAIN, BIAS, GELU, GELU_BACK, PARTIAL };

// Calls visit(row, column, split) with this block's first row. Tiles go across a band of B that stays in the L2 cache.
template <typename Visit>
INLINE void for_each_tile(Problem problem, Visit visit) {
  constexpr u32 BAND = 12;
  u32 down = (problem.m + CLUSTER_TILE - 1) / CLUSTER_TILE, across = (problem.n + CLUSTER_TILE - 1) / CLUSTER_TILE;
#pragma unroll 1
  for (u32 work = blockIdx.x / 2; work < down * across * problem.splits; work += gridDim.x / 2) {
    u32 tile = work % (down * across), first = tile / (down * BAND) * BAND, place = tile - first * down;
    u32 width = min(BAND, across - first);
    visit(place / width * CLUSTER_TILE + 128 * cluster_rank(), (first + place % width) * CLUSTER_TILE, work / (down * across));
  }
}

#define TENSOR_COPY "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"

template <bool TRANSPOSED, bool TO_BOTH>
INLINE void copy_box(u32 target, const TensorMap& map, u32 outer, u32 depth, u32 barrier) {
  u32 column = TRANSPOSED ? outer : depth, row = TRANSPOSED ? depth : outer;
  if (TO_BOTH) {
    asm volatile(TENSOR_COPY ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(target), "l"(&map), "r"(column), "r"(row),
                 "r"(barrier), "h"((unsigned short)0b11)
                 : "memory");
  } else {
    asm volatile(TENSOR_COPY " [%0], [%1, {%2, %3}], [%4];" ::"r"(target), "l"(&map), "r"(column), "r"(row), "r"(barrier) : "memory");
  }
}

template <bool A_TRANSPOSED, bool B_TRANSPOSED>
INLINE void produce(Ring& ring, const TensorMap& a, const TensorMap& b, Problem problem) {
  for_each_tile(problem, [&](u32 row, u32 column, u32 split) {
#pragma unroll 1
    for (u32 step = split * problem.steps; step < (split + 1) * problem.steps; step++, ring.advance()) {
      ring.begin_filling();
      UNROLLED for (u32 half = 0; half < 2; half++) {
        u32 part = 2 * cluster_rank() + half;
        copy_box<A_TRANSPOSED, false>(ring.stage() + half * TILE_BYTES, a, row + 64 * half, 64 * step, ring.full());
        copy_box<B_TRANSPOSED, true>(ring.stage() + (2 + part) * TILE_BYTES, b, column + 64 * part, 64 * step, ring.full());
      }
    }
  });
}

// Names the 16 steps of K from 16 times `part` on, in tiles that lie one after another.
template <bool TRANSPOSED>
INLINE u64 describe_tiles(u32 address, u32 part) {
  return TRANSPOSED ? describe_rows(address) + (TILE_BYTES / 16 - 1 << 16) + 128 * part : describe_rows(address) + 2 * part;
}

template <bool A_TRANSPOSED, bool B_TRANSPOSED>
INLINE void multiply_stage(u32 (&acc)[128], u32 a, u32 b, bool is_first) {
  begin_products();
  UNROLLED for (u32 part = 0; part < 4; part++) {
    asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %130, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {" FIRST_64 ", " SECOND_64 "}, %128, %129, adds, 1, 1, %131, %132; }"
                 : ACC_64(0), ACC_64(64)
                 : "l"(describe_tiles<A_TRANSPOSED>(a, part)), "l"(describe_tiles<B_TRANSPOSED>(b, part)),
                   "r"((u32)(part > 0 || !is_first)), "n"((u32)A_TRANSPOSED), "n"((u32)B_TRANSPOSED));
  }
  commit_products();
}

// A warp's rounded results on their way out. Shared memory turns each piece into whole rows, of which a lane has a
// vector in two. What the epilogue reads is asked for a piece ahead.
template <Epilogue EPILOGUE>
struct Held {
  const uint4* __restrict__ given;
  uint4 *__restrict__ result, *__restrict__ second;
  Problem problem;
  u32 staging;
  // Of this lane's first vector. Until a tile is held, it lies outside the result.
  u32 row = problem.m, column = 0;
  u32 pairs[2][32] = {};
  uint4 inputs[2][2] = {};
  ColumnSums columns;

  METHOD void take(const u32 (&acc)[128], u32 first_row, u32 first_column) {
    UNROLLED for (u32 pair = 0; pair < 64; pair++) pairs[pair % 2][pair / 2] = round_pair<BF16>(acc[2 * pair], acc[2 * pair + 1]);
    row = first_row + lane() / 8, column = first_column + lane() % 8 * 8;
  }

  // `m` is a multiple of 16.
  METHOD bool has(u32 piece) const { return row < problem.m && column + piece / 2 * 64 < problem.n; }
  METHOD u32 place(u32 piece, u32 which) const { return (row + piece % 2 * 8 + 4 * which) * (problem.n / 8) + column / 8 + piece / 2 * 8; }

  // Brings what a tile will need into the L2 cache, while that tile is still being multiplied.
  METHOD void prefetch(u32 first_row, u32 first_column) const {
    u32 own_column = first_column + lane() % 2 * 128;
    if (EPILOGUE != GELU_BACK || first_row >= problem.m || own_column >= problem.n) return;
    const uint4* lines = given + (first_row + lane() / 2) * (problem.n / 8) + own_column / 8;
    asm volatile("prefetch.global.L2 [%0]; prefetch.global.L2 [%0 + 128];" ::"l"(lines));
  }

  METHOD void ask(u32 piece) {
    if (EPILOGUE == PLAIN || piece == FEWEST_STEPS || !has(piece)) return;
    UNROLLED for (u32 which = 0; which < 2; which++) {
      inputs[piece % 2][which] = given[EPILOGUE == GELU_BACK ? place(piece, which) : column / 4 + piece / 2 * 16 + which];
    }
  }

  METHOD void finish(u32 piece) {
    ask(piece + 1);
    __syncwarp();
    UNROLLED for (u32 half = 0; half < 2; half++) {
      const u32* four = pairs[piece % 2] + piece / 2 * 8 + 4 * half;
      asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(staging + 16 * swizzled(lane() % 8, 4 * half + lane() / 8)),
                   "r"(four[0]), "r"(four[1]), "r"(four[2]), "r"(four[3]));
    }
    __syncwarp();
    UNROLLED for (u32 which = 0; which < 2; which++) {
      Bf16Quad made[2], gated[2];
      asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(made[0].x), "=r"(made[0].y), "=r"(made[1].x), "=r"(made[1].y)
                   : "r"(staging + 16 * swizzled(4 * which + lane() / 8, lane() % 8)));
      UNROLLED for (u32 half = 0; half < 2; half++) {
        if (EPILOGUE == GELU_BACK) {
          float4 value = widen(made[half]) * gelu_slope(widen_half_of(inputs[piece % 2][which], half));
          store(made[half], value), columns.add(half, value);
        } else if (EPILOGUE != PLAIN) {
          float4 value = widen(made[half]) + each([](u32 bits) { return __uint_as_float(bits); }, inputs[piece % 2][half]);
          store(made[half], value);
          if (EPILOGUE == GELU) store(gated[half], gelu(value));
        }
      }
      if (!has(piece)) continue;
      result[place(piece, which)] = make_uint4(made[0].x, made[0].y, made[1].x, made[1].y);
      if (EPILOGUE == GELU) second[place(piece, which)] = make_uint4(gated[0].x, gated[0].y, gated[1].x, gated[1].y);
    }
    if (EPILOGUE != GELU_BACK || piece % 2 == 0) return;
    columns.store((float2*)second + (row / 16 * problem.n + column) / 2 + piece / 2 * 32, has(piece));
    columns = {};
  }
};

INLINE void store_partial(uint2* partials, Problem problem, const u32 (&acc)[128], u32 row, u32 column, u32 split) {
  partials += ((split * problem.m + row + lane() / 4) * problem.n + column) / 2 + lane() % 4;
  UNROLLED for (u32 pair = 0; pair < 64; pair++) {
    if (row < problem.m && column + pair / 32 * 128 < problem.n) {
      partials[pair % 2 * 4 * problem.n + pair / 2 * 4] = make_uint2(acc[2 * pair], acc[2 * pair + 1]);
    }
  }
}

template <bool A_TRANSPOSED, bool B_TRANSPOSED, Epilogue EPILOGUE>
INLINE void consume(Ring& ring, u32 warp, const uint4* given, uint4* result, uint4* second, Problem problem) {
  Held<EPILOGUE> held = {given, result, second, problem, ring.start + FIRST_PIECE + warp * PIECE_BYTES};
  u32 acc[128] = {};
  for_each_tile(problem, [&](u32 row, u32 column, u32 split) {
    u32 previous = 0;
    auto take_step = [&](bool is_first) {
      ring.await_full();
      multiply_stage<A_TRANSPOSED, B_TRANSPOSED>(acc, ring.stage() + warp / 4 * TILE_BYTES, ring.stage() + 2 * TILE_BYTES, is_first);
      await_earlier_products();
      if (!is_first) release(previous);
      previous = ring.free();
      ring.advance();
    };
    if (EPILOGUE != PARTIAL) held.ask(0);
    UNROLLED for (u32 step = 0; step < FEWEST_STEPS; step++) {
      take_step(step == 0);
      if (EPILOGUE != PARTIAL) held.finish(step);
    }
    held.prefetch(row + 16 * warp, column);
#pragma unroll 1
    for (u32 step = FEWEST_STEPS; step < problem.steps; step++) take_step(false);
    await_all_products(acc);
    release(previous);
    if (EPILOGUE == PARTIAL) store_partial((uint2*)result, problem, acc, row + 16 * warp, column, split);
    else held.take(acc, row + 16 * warp, column);
  });
  if (EPILOGUE == PARTIAL) return;
  held.ask(0);
  UNROLLED for (u32 piece = 0; piece < FEWEST_STEPS; piece++) held.finish(piece);
}

// `given` is the bias, or what GELU was given. `second` gets GELU's output, or going back the sums of every 16 rows.
#define WGMMA_PASS(name, a_transposed, b_transposed, epilogue)                                                           \
  constexpr u32 name##_shared_bytes = 1024 + FIRST_PIECE + CONSUMER_THREADS / 32 * PIECE_BYTES;                          \
  KERNEL __cluster_dims__(2, 1, 1) __launch_bounds__(ROOMY_THREADS, 1)                                                   \
      name(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, IN(uint4) given, OUT(uint4) result, \
           OUT(uint4) second, u32 m, u32 n, u32 steps, u32 splits) {                                                  \
    Problem problem = {m, n, steps, splits};                                                                             \
    run_cluster<Ring, ROOMY_THREADS>(                                                                                    \
        [&](Ring& ring) { produce<a_transposed, b_transposed>(ring, a, b, problem); },                                   \
        [&](Ring& ring, u32 warp) { consume<a_transposed, b_transposed, epilogue>(ring, warp, given, result, second, problem); }); \
  }

WGMMA_PASS(linear_wgmma_y, false, false, PLAIN)
WGMMA_PASS(linear_wgmma_y_bias, false, false, BIAS)
WGMMA_PASS(linear_wgmma_y_gelu, false, false, GELU)
WGMMA_PASS(linear_wgmma_x, false, true, PLAIN)
WGMMA_PASS(linear_wgmma_x_gelu, false, true, GELU_BACK)
WGMMA_PASS(linear_wgmma_w, true, true, PLAIN)
WGMMA_PASS(linear_wgmma_w_partial, true, true, PARTIAL)

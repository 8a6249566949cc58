// What every GEMM kernel shares: its arguments, the order of its tiles, and how accumulators are written.
#pragma once
#include "../../../../tiles/instructions.cuh"

// `m` and `n` are whole tiles, `stages` is how many times a tile takes in more of K, and `wide` asks for the accumulators as
// they are, where the output is otherwise rounded to 16 bits.
struct Problem {
  u32 m, n, stages, wide;
};

#define GEMM_ARGUMENTS const uint4* __restrict__ a, const uint4* __restrict__ b, void* __restrict__ c, Problem problem

struct Place {
  u32 row, column;
};

// The corner of a tile. Tiles go down each column of a band before the next, so those that run together share rows of
// A and columns of B in the L2 cache.
template <u32 HEIGHT, u32 WIDTH>
INLINE Place tile_corner(Problem problem, u32 tile) {
  constexpr u32 BAND = 2048 / HEIGHT;
  u32 in_band = BAND * (problem.n / WIDTH);
  u32 top = tile / in_band * BAND;
  u32 height = min(BAND, problem.m / HEIGHT - top);
  return {(top + tile % in_band % height) * HEIGHT, tile % in_band / height * WIDTH};
}

// Writes a thread's part of a tensor-core product: in ROWS rows and COLUMNS columns, each 8 apart, two neighbouring accumulators.
// `pair(row, column)` points to them.
template <Operand OPERAND, u32 ROWS, u32 COLUMNS, typename Locate>
INLINE void store_pairs(void* c, Problem problem, Place first, Locate pair) {
  auto store_each = [&](auto pack) {
#pragma unroll
    for (u32 row = 0; row < ROWS; row++) {
      auto* out = (decltype(pack(pair(0, 0)))*)c + ((first.row + 8 * row) * problem.n + first.column) / 2;
#pragma unroll
      for (u32 column = 0; column < COLUMNS; column++) out[4 * column] = pack(pair(row, column));
    }
  };
  if constexpr (OPERAND == F64) {
    store_each([](const double* acc) { return make_double2(acc[0], acc[1]); });
  } else if ((OPERAND == F16 || OPERAND == BF16 || OPERAND == E4M3) && !problem.wide) {
    store_each([](const u32* acc) { return round_pair<OPERAND == F16 ? F16 : BF16>(acc[0], acc[1]); });
  } else {
    constexpr u32 EXCESS_BITS = OPERAND == I4 && WIDENS_NIBBLES ? 8 : 0;
    store_each([](const u32* acc) { return make_uint2((int)acc[0] >> EXCESS_BITS, (int)acc[1] >> EXCESS_BITS); });
  }
}

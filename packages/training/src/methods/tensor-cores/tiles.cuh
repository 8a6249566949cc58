// Tiles of 64 x 64 BF16 numbers in shared memory, and their products on tensor cores. A row is eight vectors, which are
// swizzled as wgmma expects, and which ldmatrix then reads without bank conflicts.
#pragma once
#include "../../../../kernels/src/tiles/instructions.cuh"
#include "../../kernels/bf16.cuh"

#define UNROLLED _Pragma("unroll")

constexpr u32 TILE_VECTORS = 512, TILE_BYTES = 16 * TILE_VECTORS;

INLINE u32 lane() { return threadIdx.x % 32; }
INLINE u32 swizzled(u32 row, u32 vector) { return 8 * row + (vector ^ row % 8); }

// Starts to copy a tile from rows that are `pitch` vectors apart.
template <u32 THREADS>
INLINE void copy_tile(uint4* tile, const uint4* source, u32 pitch) {
  tile += swizzled(threadIdx.x / 8, threadIdx.x % 8);
  source += threadIdx.x / 8 * pitch + threadIdx.x % 8;
  UNROLLED for (u32 row = 0; row < 64; row += THREADS / 8) copy_async(tile + 8 * row, source + row * pitch);
}

// A warp's 16 x 64 sums. A lane's 4i + 2j + k is in row lane / 4 + 8j and column 8i + 2 (lane % 4) + k.
typedef float Sums[32];
INLINE u32 half_of(u32 sum) { return sum / 2 % 2; }
INLINE u32 row_of(u32 sum) { return lane() / 4 + 8 * half_of(sum); }
INLINE u32 column_of(u32 sum) { return sum / 4 * 8 + lane() % 4 * 2 + sum % 2; }

// A warp's 16 x 64 part of a left operand, in four steps along K. Its numbers lie as the sums do, two to a word.
typedef u32 Fragments[4][4];

INLINE void narrow(Fragments& fragments, const Sums& sums) {
  UNROLLED for (u32 word = 0; word < 16; word++) fragments[word / 4][word % 4] = narrow_to_bf16(sums[2 * word], sums[2 * word + 1]);
}

#ifdef __CUDACC__
INLINE void load_transposed_matrices(u32 (&words)[4], const uint4* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(shared_address(row))
               : "memory");
}
#endif

// This lane's row of an 8 x 8 matrix, which starts at 8 times `outer` and `depth`. K runs down a transposed tile.
template <bool TRANSPOSED>
INLINE void load_four(u32 (&words)[4], const uint4* tile, u32 outer, u32 depth) {
  if (TRANSPOSED) load_transposed_matrices(words, tile + swizzled(8 * depth + lane() % 8, outer));
  else load_matrices(words, tile + swizzled(8 * outer + lane() % 8, depth));
}

// The tile's rows from 16 times `part` on.
template <bool TRANSPOSED = false>
INLINE void load_fragments(Fragments& fragments, const uint4* tile, u32 part) {
  UNROLLED for (u32 step = 0; step < 4; step++) {
    load_four<TRANSPOSED>(fragments[step], tile, 2 * part + lane() / 8 % 2, 2 * step + lane() / 16);
  }
}

// One warp adds the products of some left operands and a tile to as many sums.
template <bool TRANSPOSED, u32 COUNT>
INLINE void multiply_in_warp(Sums* sums, const Fragments* left, const uint4* tile) {
  UNROLLED for (u32 step = 0; step < 4; step++) {
    UNROLLED for (u32 pair = 0; pair < 4; pair++) {
      u32 right[4];
      load_four<TRANSPOSED>(right, tile, 2 * pair + lane() / 16, 2 * step + lane() / 8 % 2);
      UNROLLED for (u32 each = 0; each < 2 * COUNT; each++) {
        float* four = sums[each / 2] + 8 * pair + each % 2 * 4;
        u32 acc[4] = {__float_as_uint(four[0]), __float_as_uint(four[1]), __float_as_uint(four[2]), __float_as_uint(four[3])};
        mma<BF16>(acc, left[each / 2][step], {right[each % 2 * 2], right[each % 2 * 2 + 1]});
        UNROLLED for (u32 sum = 0; sum < 4; sum++) four[sum] = __uint_as_float(acc[sum]);
      }
    }
  }
}

INLINE float4 widen_half_of(uint4 vector, u32 half) { return widen(half ? Bf16Quad{vector.z, vector.w} : Bf16Quad{vector.x, vector.y}); }

// For a bias's gradient. A lane adds up vectors of the same eight columns, as do those 8, 16 and 24 lanes on.
struct ColumnSums {
  float4 halves[2] = {};

  METHOD void add(u32 half, float4 values) { halves[half] = halves[half] + values; }

  // Each of the four lanes gives away what it will not store, and ends with two of the columns.
  METHOD void store(float2* columns, bool is_inside = true) const {
    bool far = lane() & 16, near = lane() & 8;
    auto trade = [](bool is_second, u32 apart, float first, float second) {
      return (is_second ? second : first) + __shfl_xor_sync(~0u, is_second ? first : second, apart);
    };
    float4 four = each([&](float first, float second) { return trade(far, 16, first, second); }, halves[0], halves[1]);
    float2 two = {trade(near, 8, four.x, four.z), trade(near, 8, four.y, four.w)};
    if (is_inside) columns[lane() / 8] = two;
  }
};

// Rounds a warp's sums, and writes them as whole rows by way of 16 rows of shared memory.
INLINE ColumnSums store_rows(uint4* target, u32 pitch, const Sums& sums, uint4* staging) {
  UNROLLED for (u32 sum = 0; sum < 32; sum += 2) {
    ((u32*)(staging + swizzled(row_of(sum), sum / 4)))[lane() % 4] = narrow_to_bf16(sums[sum], sums[sum + 1]);
  }
  __syncwarp();
  ColumnSums columns;
  UNROLLED for (u32 first = 0; first < 16; first += 4) {
    u32 row = first + lane() / 8;
    uint4 vector = target[row * pitch + lane() % 8] = staging[swizzled(row, lane() % 8)];
    columns.add(0, widen_half_of(vector, 0)), columns.add(1, widen_half_of(vector, 1));
  }
  return columns;
}

// GEMM on tensor cores, a warp at a time. A stage holds 128 swizzled bytes of K for each row.
#pragma once
#include "../../../../tiles/swizzled.cuh"
#include "pipeline.cuh"

template <Operand OPERAND>
struct Fragments {
  using Word = u32;
  static constexpr u32 A_WORDS = 4, B_WORDS = 2;

  INLINE void load(Word (&words)[4], const uint4* rows, u32 step) { load_rows(words, rows, step); }
};

template <>
struct Fragments<F64> {
  using Word = double;
  static constexpr u32 A_WORDS = 2, B_WORDS = 1;

  // Any four numbers of a row do for a step, so long as A and B agree. These four avoid bank conflicts.
  INLINE void load(Word (&words)[2], const uint4* rows, u32 step) {
    u32 row = threadIdx.x % 32 / 4, part = threadIdx.x % 4;
    const double* first = (const double*)(rows + row * 8 + ((part / 2 * 4 + step) ^ row)) + part % 2;
    words[0] = first[0];
    words[1] = first[8 * 16];
  }
};

// Eight warps, two down and four across, each with 64 rows.
template <Operand OPERAND, u32 WIDTH_>
struct WarpProducts {
  using Parts = Fragments<OPERAND>;
  using Word = typename Parts::Word;
  static constexpr u32 HEIGHT = 128, WIDTH = WIDTH_, THREADS = 256, STEPS = 4, RUNS = 1, ROW_BYTES = 128;
  static constexpr u32 DOWN = 4, ACROSS = WIDTH / 4 / 8;

  Place warp = {threadIdx.x / 32 % 2 * 64, threadIdx.x / 64 * (WIDTH / 4)};
  Word a[2][DOWN][Parts::A_WORDS], b[2][ACROSS][Parts::B_WORDS];
  Word acc[DOWN][ACROSS][4] = {};

  METHOD void load(u32 set, const uint4* stage_a, const uint4* stage_b, u32 step) {
#pragma unroll
    for (u32 down = 0; down < DOWN; down++) Parts::load(a[set][down], stage_a + (warp.row + 16 * down) * 8, step);
#pragma unroll
    for (u32 across = 0; across < ACROSS; across += 2) {
      Word both[Parts::A_WORDS];
      Parts::load(both, stage_b + (warp.column + 8 * across) * 8, step);
#pragma unroll
      for (u32 word = 0; word < Parts::A_WORDS; word++) b[set][across + word % 2][word / 2] = both[word];
    }
  }

  METHOD void multiply(u32 set, u32) {
#pragma unroll
    for (u32 across = 0; across < ACROSS; across++) {
#pragma unroll
      for (u32 along = 0; along < DOWN; along++) {
        u32 down = across % 2 ? DOWN - 1 - along : along;
        mma<OPERAND>(acc[down][across], a[set][down], b[set][across]);
      }
    }
  }

  METHOD void store(void* c, Problem problem, Place corner) {
    u32 row = corner.row + warp.row + threadIdx.x % 32 / 4;
    u32 column = corner.column + warp.column + threadIdx.x % 4 * 2;
    store_pairs<OPERAND, 2 * DOWN, ACROSS>(c, problem, {row, column}, [&](u32 eighth, u32 across) {
      return acc[eighth / 2][across] + eighth % 2 * 2;
    });
  }
};

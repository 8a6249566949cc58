// How threads share a matrix so that each keeps to one quad of channels. columns.ts chooses the numbers.
#pragma once
#include "quads.cuh"

#define COLUMNS u32 rows, u32 quads, u32 width, u32 bands
#define PLACE Place place(rows, quads, width, bands)

constexpr u32 BLOCK_THREADS = 256;
constexpr u32 ROWS_AT_ONCE = 4;

struct alignas(16) Sums {
  float4 first, second;
};

INLINE Sums operator+(Sums a, Sums b) { return {a.first + b.first, a.second + b.second}; }

// The last rows that a kernel wrote are still in the L2 cache, so kernels in a row go opposite ways.
enum Direction { DOWN, UP };

// A block takes `width` quads side by side, and one of `bands` interleaved shares of the rows.
struct Place {
  u32 rows, quads, width, quad, band, lane_row, lane_rows, row_step;

  METHOD Place(COLUMNS) : rows(rows), quads(quads), width(width) {
    u32 across = quads / width;
    quad = blockIdx.x % across * width + threadIdx.x % width;
    band = blockIdx.x / across;
    lane_row = threadIdx.x / width;
    lane_rows = BLOCK_THREADS / width;
    row_step = bands * lane_rows;
  }

  // This thread's quad in a matrix that has a row for each statistic.
  METHOD u32 in_row(u32 row) const { return row * quads + quad; }

  // Calls use(index, values) for this thread's rows. Several rows are asked for before any is used, to keep memory
  // busy. A null source gives zeros.
  template <typename Value, u32 SOURCES, typename Use>
  METHOD void each_row(Direction direction, const Value* const (&sources)[SOURCES], Use use) const {
    if (lane_row >= lane_rows) return;
    auto index_of = [&](u32 row) { return in_row(direction == UP ? rows - 1 - row : row); };
    for (u32 first = band * lane_rows + lane_row; first < rows; first += ROWS_AT_ONCE * row_step) {
      Value values[ROWS_AT_ONCE][SOURCES] = {};
#pragma unroll
      for (u32 ahead = 0, row = first; ahead < ROWS_AT_ONCE; ahead++, row += row_step) {
#pragma unroll
        for (u32 source = 0; source < SOURCES; source++) {
          if (row < rows && sources[source]) values[ahead][source] = sources[source][index_of(row)];
        }
      }
#pragma unroll
      for (u32 ahead = 0, row = first; ahead < ROWS_AT_ONCE; ahead++, row += row_step) {
        if (row < rows) use(index_of(row), values[ahead]);
      }
    }
  }

  // Adds up the block's sums in a fixed order. True for the threads that then hold the totals.
  METHOD bool sum_over_block(Sums& sums) const {
    Sums* all = (Sums*)shared;
    all[threadIdx.x] = sums;
    for (u32 half = 1u << (31 - __clz(lane_rows - 1)); half > 0; half >>= 1) {
      __syncthreads();
      if (lane_row < half && lane_row + half < lane_rows) all[threadIdx.x] = sums = sums + all[threadIdx.x + half * width];
    }
    return lane_row == 0;
  }

  METHOD void store_partials(Sums* partials, Sums sums) const {
    if (sum_over_block(sums)) partials[in_row(band)] = sums;
  }

  METHOD bool sum_partials(const Sums* partials, Sums& sums) const {
    each_row<Sums>(DOWN, {partials}, [&](u32, Sums* given) { sums = sums + given[0]; });
    return sum_over_block(sums);
  }
};

// Sums of outer products in registers, from operands that shared memory holds as [k][rows].
#pragma once
#include "../device/common.cuh"

template <typename Number>
struct FloatSum {
  using Cell = Number;
  Number total = 0;
  METHOD void add(Cell a, Cell b, bool, bool) { total = fma(a, b, total); }
};

// Each thread has ROWS x COLUMNS accumulators. A warp's lanes lie LANES_ACROSS side by side, a vector apart. Each row
// of a stage is followed by PADDING cells.
template <typename Sum, u32 HEIGHT_, u32 WIDTH_, u32 STEPS_, u32 ROWS, u32 COLUMNS, u32 LANES_ACROSS, u32 PADDING = 0>
struct OuterProducts {
  using Cell = typename Sum::Cell;
  static constexpr u32 HEIGHT = HEIGHT_, WIDTH = WIDTH_, STEPS = STEPS_, RUNS = STEPS, ROW_BYTES = sizeof(Cell);
  static constexpr u32 THREADS = HEIGHT / ROWS * (WIDTH / COLUMNS), CELLS = 16 / sizeof(Cell);
  static constexpr u32 LANES_DOWN = 32 / LANES_ACROSS, WARPS_ACROSS = WIDTH / COLUMNS / LANES_ACROSS;

  template <typename Value>
  struct alignas(16) Vector {
    Value cells[CELLS];
  };

  u32 first_a = threadIdx.x / 32 / WARPS_ACROSS * LANES_DOWN * ROWS / CELLS + threadIdx.x % 32 / LANES_ACROSS;
  u32 first_b = threadIdx.x / 32 % WARPS_ACROSS * LANES_ACROSS * COLUMNS / CELLS + threadIdx.x % LANES_ACROSS;
  Vector<Cell> a[2][ROWS / CELLS], b[2][COLUMNS / CELLS];
  Sum acc[ROWS][COLUMNS];

  METHOD void load(u32 set, const uint4* stage_a, const uint4* stage_b, u32 step) {
#pragma unroll
    for (u32 vector = 0; vector < ROWS / CELLS; vector++) {
      a[set][vector] = ((const Vector<Cell>*)stage_a + first_a)[step * (HEIGHT + PADDING) / CELLS + vector * LANES_DOWN];
    }
#pragma unroll
    for (u32 vector = 0; vector < COLUMNS / CELLS; vector++) {
      b[set][vector] = ((const Vector<Cell>*)stage_b + first_b)[step * (WIDTH + PADDING) / CELLS + vector * LANES_ACROSS];
    }
  }

  METHOD void multiply(u32 set, u32 step) {
#pragma unroll
    for (u32 column = 0; column < COLUMNS; column++) {
#pragma unroll
      for (u32 along = 0; along < ROWS; along++) {
        // Going to and fro, each product shares an operand with the last, which spares a read of the register file.
        u32 row = column % 2 ? ROWS - 1 - along : along;
        Cell left = a[set][row / CELLS].cells[row % CELLS], right = b[set][column / CELLS].cells[column % CELLS];
        acc[row][column].add(left, right, step == 0, step == STEPS - 1);
      }
    }
  }

  template <typename Problem, typename Place>
  METHOD void store(void* c, Problem problem, Place corner) {
#pragma unroll
    for (u32 row = 0; row < ROWS; row++) {
      u32 row_of_c = corner.row + (first_a + row / CELLS * LANES_DOWN) * CELLS + row % CELLS;
      auto* out = (decltype(Sum::total)*)c + row_of_c * problem.n + corner.column + first_b * CELLS;
#pragma unroll
      for (u32 column = 0; column < COLUMNS; column++) {
        out[column / CELLS * LANES_ACROSS * CELLS + column % CELLS] = acc[row][column].total;
      }
    }
  }
};

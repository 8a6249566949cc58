// targets: 70
// FP16 GEMM on Volta's tensor cores, through the instructions that hide their layout of registers. Operands are stored in
// runs of 16 along K, which makes each fragment one block of memory.
#include "pipeline.cuh"

#define EIGHT(constraint, words)                                                                                \
  constraint(words[0]), constraint(words[1]), constraint(words[2]), constraint(words[3]), constraint(words[4]), \
      constraint(words[5]), constraint(words[6]), constraint(words[7])
#define FIRST_EIGHT "{%0, %1, %2, %3, %4, %5, %6, %7}"

// Eight warps, two down and four across, each with 64 x 32 outputs.
struct VoltaProducts {
  static constexpr u32 HEIGHT = 128, WIDTH = 128, THREADS = 256, STEPS = 2, DOWN = 4, ACROSS = 2;
  static constexpr u32 RUNS = STEPS, ROW_BYTES = 32;

  Place warp = {threadIdx.x / 32 % 2 * 64, threadIdx.x / 64 * 32};
  u32 a[2][DOWN][8], b[2][ACROSS][8];
  u32 acc[DOWN][ACROSS][8] = {};

  METHOD void load(u32 set, const uint4* stage_a, const uint4* stage_b, u32 step) {
#pragma unroll
    for (u32 down = 0; down < DOWN; down++) {
      asm volatile("wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 " FIRST_EIGHT ", [%8], 16;"
                   : EIGHT("=r", a[set][down])
                   : "r"(shared_address(stage_a + 2 * (step * HEIGHT + warp.row + 16 * down)))
                   : "memory");
    }
#pragma unroll
    for (u32 across = 0; across < ACROSS; across++) {
      asm volatile("wmma.load.b.sync.aligned.col.m16n16k16.shared.f16 " FIRST_EIGHT ", [%8], 16;"
                   : EIGHT("=r", b[set][across])
                   : "r"(shared_address(stage_b + 2 * (step * WIDTH + warp.column + 16 * across)))
                   : "memory");
    }
  }

  METHOD void multiply(u32 set, u32) {
#pragma unroll
    for (u32 index = 0; index < DOWN * ACROSS; index++) {
      asm("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 " FIRST_EIGHT ", {%8, %9, %10, %11, %12, %13, %14, %15}, "
          "{%16, %17, %18, %19, %20, %21, %22, %23}, " FIRST_EIGHT ";"
          : EIGHT("+r", acc[index % DOWN][index / DOWN])
          : EIGHT("r", a[set][index % DOWN]), EIGHT("r", b[set][index / DOWN]));
    }
  }

  METHOD void store(void* c, Problem problem, Place corner) {
    float* first = (float*)c + (corner.row + warp.row) * problem.n + corner.column + warp.column;
#pragma unroll
    for (u32 index = 0; index < DOWN * ACROSS; index++) {
      asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [%8], " FIRST_EIGHT ", %9;"
                   :
                   : EIGHT("r", acc[index % DOWN][index / DOWN]),
                     "l"(__cvta_generic_to_global(first + 16 * (index % DOWN * problem.n + index / DOWN))), "r"(problem.n)
                   : "memory");
    }
  }
};

GEMM_KERNEL(wmma_fp16_128x32x128, 1, VoltaProducts)

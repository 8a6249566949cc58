// The product of two tiles by four warps, of which each has 16 rows. Hopper starts it with wgmma, and `settle` waits
// for it. Other cards do it at once, with mma.
#pragma once
#include "tiles.cuh"

#if __CUDA_ARCH__ == 900
#include "../../../../kernels/src/tiles/hopper.cuh"

#define TILE_SUMS                                                          \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}"
#define SUMS_4(mode, at) mode(sums[at]), mode(sums[at + 1]), mode(sums[at + 2]), mode(sums[at + 3])
#define SUMS_16(mode, at) SUMS_4(mode, at), SUMS_4(mode, at + 4), SUMS_4(mode, at + 8), SUMS_4(mode, at + 12)
#define SUMS_32(mode) SUMS_16(mode, 0), SUMS_16(mode, 16)
#define TILE_PRODUCT "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " TILE_SUMS
#define FRAGMENT(words) "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])

// sums = left times the transpose of right. Left stays in shared memory: when it was kept in registers from one
// turn of a loop to the next, ptxas 13.0 gave those registers to the operand of `accumulate` as well.
INLINE void multiply(Sums& sums, const uint4* left, const uint4* right) {
  u64 a = describe_rows(shared_address(left)), b = describe_rows(shared_address(right));
  begin_products();
  asm volatile(TILE_PRODUCT ", %32, %33, 0, 1, 1, 0, 0;" : SUMS_32("=f") : "l"(a), "l"(b));
  UNROLLED for (u32 step = 1; step < 4; step++) {
    asm volatile(TILE_PRODUCT ", %32, %33, 1, 1, 1, 0, 0;" : SUMS_32("+f") : "l"(a + 2 * step), "l"(b + 2 * step));
  }
  commit_products();
}

// sums += left times right, where left is rounded to BF16.
INLINE void accumulate(Sums& sums, const Sums& left, const uint4* right) {
  u64 b = describe_rows(shared_address(right));
  Fragments rounded;
  narrow(rounded, left);
  // The operands must be ready before the fence.
  UNROLLED for (u32 word = 0; word < 16; word++) asm volatile("" : "+r"(rounded[word / 4][word % 4]));
  asm volatile("" : SUMS_32("+f"));
  begin_products();
  UNROLLED for (u32 step = 0; step < 4; step++) {
    asm volatile(TILE_PRODUCT ", {%32, %33, %34, %35}, %36, 1, 1, 1, 1;" : SUMS_32("+f") : FRAGMENT(rounded[step]), "l"(b + 128 * step));
  }
  commit_products();
}

// Waits for the product that makes these sums, after which LATER others were started.
template <u32 LATER = 0>
INLINE void settle(Sums& sums) {
  asm volatile("wgmma.wait_group.sync.aligned %32;" : SUMS_32("+f") : "n"(LATER) : "memory");
}

INLINE void show_copies_to_products() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

#else

INLINE void multiply(Sums& sums, const uint4* left, const uint4* right) {
  Fragments fragments;
  load_fragments(fragments, left, threadIdx.x / 32 % 4);
  UNROLLED for (u32 sum = 0; sum < 32; sum++) sums[sum] = 0;
  multiply_in_warp<false, 1>(&sums, &fragments, right);
}

INLINE void accumulate(Sums& sums, const Sums& left, const uint4* right) {
  Fragments rounded;
  narrow(rounded, left);
  multiply_in_warp<true, 1>(&sums, &rounded, right);
}

template <u32 LATER = 0>
INLINE void settle(Sums&) {}

INLINE void show_copies_to_products() {}

#endif

// Hopper's instructions: barriers in shared memory, bulk copies by the TMA, and products by a warpgroup.
#pragma once
#include "instructions.cuh"

INLINE void init_barrier(u32 barrier, u32 arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

// Waits until the barrier's phase of this parity is over.
INLINE void await_phase(u32 barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred over;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
      "@!over bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

INLINE void arrive_expecting(u32 barrier, u32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

// Arrives at the same barrier in the cluster's block `rank`.
INLINE void arrive_at_block(u32 barrier, u32 rank) {
  asm volatile(
      "{ .reg .b32 remote;\n"
      "mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

INLINE void sync_cluster() {
  asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

#define BULK_COPY "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"

INLINE void copy_bulk(u32 target, const uint4* source, u32 bytes, u32 barrier) {
  asm volatile(BULK_COPY " [%0], [%1], %2, [%3];" ::"r"(target), "l"(source), "r"(bytes), "r"(barrier) : "memory");
}

// One read of the L2 cache lands in both blocks of the cluster, and counts at both their barriers.
INLINE void copy_bulk_to_both(u32 target, const uint4* source, u32 bytes, u32 barrier) {
  asm volatile(BULK_COPY ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(target), "l"(source), "r"(bytes),
               "r"(barrier), "h"((unsigned short)0b11)
               : "memory");
}

// Names rows of 128 swizzled bytes in shared memory, eight rows to each 1024 bytes.
INLINE u64 describe_rows(u32 address) { return (address & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62; }

#define FIRST_64 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SECOND_64 \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, " \
  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
  "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define ACC_4(first) "+r"(acc[first]), "+r"(acc[first + 1]), "+r"(acc[first + 2]), "+r"(acc[first + 3])
#define ACC_16(first) ACC_4(first), ACC_4(first + 4), ACC_4(first + 8), ACC_4(first + 12)
#define ACC_64(first) ACC_16(first), ACC_16(first + 16), ACC_16(first + 32), ACC_16(first + 48)
#define WGMMA(depth_and_types, options)                                                              \
  asm volatile("wgmma.mma_async.sync.aligned.m64n256" depth_and_types " {" FIRST_64 ", " SECOND_64 \
               "}, %128, %129, 1" options ";"                                                        \
               : ACC_64(0), ACC_64(64)                                                               \
               : "l"(a), "l"(b))

// Four warps start to add the product of 64 rows and 256 columns, over 32 bytes of K, to `acc`.
template <Operand OPERAND>
INLINE void wgmma(u32 (&acc)[128], u64 a, u64 b) {
  if constexpr (OPERAND == TF32) WGMMA("k8.f32.tf32.tf32", ", 1, 1");
  if constexpr (OPERAND == F16) WGMMA("k16.f32.f16.f16", ", 1, 1, 0, 0");
  if constexpr (OPERAND == BF16) WGMMA("k16.f32.bf16.bf16", ", 1, 1, 0, 0");
  if constexpr (OPERAND == I8) WGMMA("k32.s32.s8.s8", "");
}

// The same with 128 columns, in FP8. Unless it ADDS, the product takes the place of `acc`.
template <bool ADDS>
INLINE void wgmma_fp8(u32 (&acc)[64], u64 a, u64 b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k32.f32.e4m3.e4m3 {" FIRST_64 "}, %64, %65, %66, 1, 1;"
               : ACC_64(0)
               : "l"(a), "l"(b), "n"(int(ADDS)));
}

// And in BF16, with the rows in registers.
template <bool ADDS>
INLINE void wgmma_bf16(u32 (&acc)[64], const u32 (&a)[4], u64 b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" FIRST_64 "}, {%64, %65, %66, %67}, %68, %69, 1, 1, 0;"
               : ACC_64(0)
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(int(ADDS)));
}

INLINE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
INLINE void await_earlier_products() { asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory"); }

// Naming the accumulators keeps the compiler from reading them any sooner.
INLINE void await_all_products(u32 (&acc)[128]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : ACC_64(0), ACC_64(64)::"memory");
}

// Waits until no more than PENDING groups of products are under way, of which none writes `acc`.
template <u32 PENDING>
INLINE void await_products(u32 (&acc)[64]) {
  asm volatile("wgmma.wait_group.sync.aligned %64;" : ACC_64(0) : "n"(PENDING) : "memory");
}

// The instructions that CUDA C++ has no spelling for without headers. The tests' host build supplies its own.
#pragma once
#include "../device/common.cuh"

enum Operand { F64, TF32, F16, BF16, I8, I4, B1, E4M3 };

// From Hopper on, tensor cores have no 4-bit mode, and the driver's stand-in for it leaves them idle. So each nibble goes
// through the 8-bit mode as the top of a byte, which makes the sums 256 times too large.
#if __CUDA_ARCH__ >= 900
constexpr bool WIDENS_NIBBLES = true;
#else
constexpr bool WIDENS_NIBBLES = false;
#endif

// Adds floats that are given as their bits.
template <u32 COUNT>
INLINE void add_floats(u32* sums, const u32 (&terms)[COUNT]) {
#pragma unroll
  for (u32 at = 0; at < COUNT; at++) sums[at] = __float_as_uint(__uint_as_float(sums[at]) + __uint_as_float(terms[at]));
}

#ifdef __CUDACC__

INLINE u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Two floats, given as their bits, rounded to 16 bits each.
template <Operand OPERAND>
INLINE u32 round_pair(u32 low, u32 high) {
  u32 pair;
  if constexpr (OPERAND == BF16) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "r"(low), "r"(high));
  } else {
    asm("{ .reg .b16 low, high; cvt.rn.f16.f32 low, %1; cvt.rn.f16.f32 high, %2; mov.b32 %0, {low, high}; }"
        : "=r"(pair)
        : "r"(low), "r"(high));
  }
  return pair;
}

INLINE float from_f16(u32 half) {
  float single;
  asm("cvt.f32.f16 %0, %1;" : "=f"(single) : "h"((unsigned short)half));
  return single;
}

INLINE float power_of_two(float exponent) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}

INLINE u32 fma_f16_pair(u32 a, u32 b, u32 acc) {
  asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(acc) : "r"(a), "r"(b));
  return acc;
}

INLINE u32 dot_four_bytes(u32 a, u32 b, u32 sum) {
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

INLINE void copy_async(uint4* target, const uint4* source) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(target)), "l"(source) : "memory");
}

INLINE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <u32 STILL_PENDING>
INLINE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(STILL_PENDING) : "memory");
}

// Lanes 8i to 8i + 7 each name a 16-byte row of matrix i. Every lane gets word lane % 4 of row lane / 4 of each matrix.
INLINE void load_matrices(u32 (&words)[4], const uint4* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(shared_address(row))
               : "memory");
}

#define MMA_16X8(shape_and_types, acc, a, b)                                                                 \
  asm("mma.sync.aligned." shape_and_types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+r"(acc[0]), "+r"(acc[1]), "+r"(acc[2]), "+r"(acc[3])                                               \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

#define MMA_8X8(shape_and_types, first, second, a, b) \
  asm("mma.sync.aligned." shape_and_types " {%0, %1}, {%2}, {%3}, {%0, %1};" : "+r"(first), "+r"(second) : "r"(a), "r"(b))

// Turing's instructions do a quarter as much.
template <Operand OPERAND>
INLINE void mma_quarter(u32& first, u32& second, u32 a, u32 b) {
  if constexpr (OPERAND == I8) MMA_8X8("m8n8k16.row.col.s32.s8.s8.s32", first, second, a, b);
  if constexpr (OPERAND == I4) MMA_8X8("m8n8k32.row.col.s32.s4.s4.s32", first, second, a, b);
  if constexpr (OPERAND == B1) {
    // They have XOR and no AND, but count(a) + count(b) + count(a ^ ~b) is 128 + 2 count(a & b).
    u32 counts[2] = {-128u, -128u};
    MMA_8X8("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", counts[0], counts[1], a, 0);
    MMA_8X8("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", counts[0], counts[1], 0, b);
    MMA_8X8("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", counts[0], counts[1], a, ~b);
    first += counts[0] / 2;
    second += counts[1] / 2;
  }
}

// A warp adds the product of 16 rows and 8 columns, over 32 bytes of K, to `acc`.
template <Operand OPERAND>
INLINE void mma(u32 (&acc)[4], const u32 (&a)[4], const u32 (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  if constexpr (OPERAND == TF32) MMA_16X8("m16n8k8.row.col.f32.tf32.tf32.f32", acc, a, b);
  if constexpr (OPERAND == F16) MMA_16X8("m16n8k16.row.col.f32.f16.f16.f32", acc, a, b);
  if constexpr (OPERAND == BF16) MMA_16X8("m16n8k16.row.col.f32.bf16.bf16.f32", acc, a, b);
  if constexpr (OPERAND == E4M3) {
    // FP8 tensor cores keep about 14 bits of a sum, so the sums go on in true FP32.
    u32 part[4] = {};
    MMA_16X8("m16n8k32.row.col.f32.e4m3.e4m3.f32", part, a, b);
    add_floats(acc, part);
  }
  if constexpr (OPERAND == I8) MMA_16X8("m16n8k32.row.col.s32.s8.s8.s32", acc, a, b);
  if constexpr (OPERAND == I4 && !WIDENS_NIBBLES) MMA_16X8("m16n8k64.row.col.s32.s4.s4.s32", acc, a, b);
  if constexpr (OPERAND == I4 && WIDENS_NIBBLES) {
#pragma unroll
    for (u32 shift = 0; shift <= 4; shift += 4) {
      auto widen = [&](u32 nibbles) { return nibbles << shift & 0xf0f0f0f0; };
      mma<I8>(acc, {widen(a[0]), widen(a[1]), widen(a[2]), widen(a[3])}, {widen(b[0]), widen(b[1])});
    }
  }
  if constexpr (OPERAND == B1) MMA_16X8("m16n8k256.row.col.s32.b1.b1.s32.and.popc", acc, a, b);
#else
#pragma unroll
  for (u32 half = 0; half < 2; half++) {
    if constexpr (OPERAND == F16) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+r"(acc[0]), "+r"(acc[1]), "+r"(acc[2]), "+r"(acc[3])
          : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    } else {
      mma_quarter<OPERAND>(acc[0], acc[1], a[2 * half], b[half]);
      mma_quarter<OPERAND>(acc[2], acc[3], a[2 * half + 1], b[half]);
    }
  }
#endif
}

template <Operand OPERAND>
INLINE void mma(double (&acc)[4], const double (&a)[2], const double (&b)[1]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(acc[0]), "+d"(acc[1]), "+d"(acc[2]), "+d"(acc[3])
      : "d"(a[0]), "d"(a[1]), "d"(b[0]));
#else
#pragma unroll
  for (u32 half = 0; half < 2; half++) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(acc[2 * half]), "+d"(acc[2 * half + 1])
        : "d"(a[half]), "d"(b[0]));
  }
#endif
}

#endif

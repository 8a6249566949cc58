// The instructions of instructions.cuh, as NVIDIA's PTX manual describes them.
#pragma once
#include "emulation.h"

#include "../../packages/kernels/src/tiles/instructions.cuh"

inline float from_f16(u32 half) { return reinterpret<_Float16>((unsigned short)half); }
inline u32 to_f16(float single) { return reinterpret<unsigned short>((_Float16)single); }

template <Operand OPERAND>
u32 round_pair(u32 low, u32 high) {
  auto round = [](u32 bits) { return OPERAND == BF16 ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16 : to_f16(__uint_as_float(bits)); };
  return round(low) | round(high) << 16;
}

inline float from_e4m3(u32 byte) {
  u32 exponent = byte >> 3 & 15, mantissa = byte & 7;
  return (byte & 128 ? -1 : 1) * (exponent ? ldexpf(8 + mantissa, exponent - 10) : ldexpf(mantissa, -9));
}

inline float power_of_two(float exponent) { return exp2f(exponent); }

inline u32 fma_f16_pair(u32 a, u32 b, u32 acc) {
  auto half = [&](int shift) { return to_f16(from_f16(a >> shift) * from_f16(b >> shift) + from_f16(acc >> shift)) << shift; };
  return half(0) | half(16);
}

// Adds the products of the numbers packed in two words to a sum.
template <Operand OPERAND>
u32 add_products(u32 a, u32 b, u32 sum) {
  constexpr int BITS = OPERAND == TF32 ? 32 : OPERAND == I8 || OPERAND == E4M3 ? 8 : OPERAND == I4 ? 4 : 16;
  if (OPERAND == B1) return sum + __builtin_popcount(a & b);
  for (int shift = 0; shift < 32; shift += BITS) {
    auto whole = [&](u32 word) { return (int)(word << (32 - BITS - shift)) >> (32 - BITS); };
    auto real = [&](u32 word) {
      if (OPERAND == E4M3) return from_e4m3(word >> shift);
      return OPERAND == F16 ? from_f16(word >> shift) : __uint_as_float(word >> shift << (32 - BITS));
    };
    sum = OPERAND == I8 || OPERAND == I4 ? sum + whole(a) * whole(b) : __float_as_uint(__uint_as_float(sum) + real(a) * real(b));
  }
  return sum;
}

inline u32 dot_four_bytes(u32 a, u32 b, u32 sum) { return add_products<I8>(a, b, sum); }

inline void copy_async(uint4* target, const uint4* source) { *target = *source; }
inline void commit_copies() {}
template <u32>
void await_copies() {}

inline bool __any_sync(u32, bool holds) {
  const bool* all = exchange(holds);
  return std::count(all, all + 32, true) > 0;
}

inline void load_matrices(u32 (&words)[4], const uint4* row) {
  const uint4* rows = exchange(*row);
  for (u32 matrix = 0; matrix < 4; matrix++) words[matrix] = (&rows[8 * matrix + threadIdx.x % 32 / 4].x)[threadIdx.x % 4];
}

// Lane 4i + j has part j of rows i and i + 8 and of column i, and the sums of those rows with columns 2j and 2j + 1.
template <Operand OPERAND, typename Word, u32 DEPTH>
void mma(Word (&acc)[4], const Word (&a)[2 * DEPTH], const Word (&b)[DEPTH]) {
  struct Fragments {
    Word a[2 * DEPTH], b[DEPTH];
  } own;
  memcpy(own.a, a, sizeof a);
  memcpy(own.b, b, sizeof b);
  const Fragments* lanes = exchange(own);
  for (u32 sum = 0; sum < 4; sum++) {
    for (u32 part = 0; part < 4 * DEPTH; part++) {
      Word left = lanes[threadIdx.x % 32 / 4 * 4 + part % 4].a[part / 4 * 2 + sum / 2];
      Word right = lanes[(threadIdx.x % 4 * 2 + sum % 2) * 4 + part % 4].b[part / 4];
      if constexpr (OPERAND == F64) acc[sum] += left * right;
      else acc[sum] = add_products<OPERAND>(left, right, acc[sum]);
    }
  }
}

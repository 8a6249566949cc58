// See tally.ts.
#pragma once
#include "../../device/common.cuh"

constexpr u32 TALLY_HEADER = 4, TALLY_RECORDS = 1024;

INLINE void note_if_wrong(u32* tally, u32 part, u32 index, u32 word, u32 wrong_bits) {
  if (!wrong_bits) return;
  atomicOr(&tally[2], wrong_bits);
  u32 record = atomicAdd(&tally[0], 1);
  if (record < TALLY_RECORDS) ((uint4*)(tally + TALLY_HEADER))[record] = make_uint4(part, index, word, wrong_bits);
}

INLINE void verify(u32* tally, u32 part, u32 index, uint4 expected, uint4 actual) {
  if (!((actual.x ^ expected.x) | (actual.y ^ expected.y) | (actual.z ^ expected.z) | (actual.w ^ expected.w))) return;
  note_if_wrong(tally, part, index, 0, expected.x ^ actual.x);
  note_if_wrong(tally, part, index, 1, expected.y ^ actual.y);
  note_if_wrong(tally, part, index, 2, expected.z ^ actual.z);
  note_if_wrong(tally, part, index, 3, expected.w ^ actual.w);
}

INLINE void note_block(u32* tally) {
  if (threadIdx.x == 0) atomicAdd(&tally[1], 1);
}

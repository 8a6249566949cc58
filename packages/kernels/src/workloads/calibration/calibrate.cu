// targets: 60
// geometry: ACCUMULATORS UNROLLED
// See workload.ts.
#include "../../device/cycles.cuh"
#include "../memory/tally.cuh"

constexpr u32 ACCUMULATORS = 32, UNROLLED = 8;

KERNEL calibrate(u32* tally, Span* spans, u32 turns, u32 one_bits, u32 seed) {
  note_moment(spans, 0);
  u32 step = 1 + random_word(seed, thread_index()) % 255;
  float one = __uint_as_float(one_bits), addend = step, values[ACCUMULATORS];
#pragma unroll
  for (u32 index = 0; index < ACCUMULATORS; index++) values[index] = index;
#pragma unroll 1
  for (u32 left = turns / UNROLLED; left > 0; left--) {
#pragma unroll
    for (u32 turn = 0; turn < UNROLLED; turn++) {
#pragma unroll
      for (u32 index = 0; index < ACCUMULATORS; index++) values[index] = values[index] * one + addend;
    }
  }
  float total = 0;
#pragma unroll
  for (u32 index = 0; index < ACCUMULATORS; index++) total += values[index];
  float expected = ACCUMULATORS * turns * step + ACCUMULATORS * (ACCUMULATORS - 1) / 2;
  note_if_wrong(tally, 0, thread_index() / 4, thread_index() % 4, __float_as_uint(total) ^ __float_as_uint(expected));
  note_block(tally);
  note_moment(spans, 1);
}

// targets: 60
// See sweep-kernels.ts.
#include "../../device/common.cuh"

constexpr u32 THREADS = 256, VECTORS_PER_THREAD = 4, TALLY_HEADER = 4, TALLY_RECORDS = 4;

struct Sweep {
  u32 vectors, seed, read_key, write_key;
};

INLINE uint4 pattern(Sweep sweep, u32 index, u32 key) {
  u32 random = random_word(sweep.seed, index);
  return make_uint4(random ^ key, random * golden ^ key, random * 0x85ebca6bu ^ key, random * 0xc2b2ae35u ^ key);
}

INLINE void note_if_wrong(u32* tally, u32 index, u32 word, u32 expected, u32 actual) {
  if (actual == expected) return;
  u32 record = atomicAdd(&tally[0], 1);
  if (record < TALLY_RECORDS) ((uint4*)(tally + TALLY_HEADER))[record] = make_uint4(index, word, expected, actual);
}

INLINE void verify(u32* tally, u32 index, uint4 expected, uint4 actual) {
  if (!((actual.x ^ expected.x) | (actual.y ^ expected.y) | (actual.z ^ expected.z) | (actual.w ^ expected.w))) return;
  note_if_wrong(tally, index, 0, expected.x, actual.x);
  note_if_wrong(tally, index, 1, expected.y, actual.y);
  note_if_wrong(tally, index, 2, expected.z, actual.z);
  note_if_wrong(tally, index, 3, expected.w, actual.w);
}

template <bool reading, bool writing>
INLINE void run_sweep(const uint4* source, uint4* sink, u32* tally, Sweep sweep) {
  u32 first = blockIdx.x * THREADS * VECTORS_PER_THREAD + threadIdx.x;
  for (; first < sweep.vectors; first += thread_count() * VECTORS_PER_THREAD) {
    uint4 values[VECTORS_PER_THREAD];
#pragma unroll
    for (u32 part = 0; part < VECTORS_PER_THREAD; part++) {
      if (reading) values[part] = source[min(first + part * THREADS, sweep.vectors - 1)];
    }
#pragma unroll
    for (u32 part = 0; part < VECTORS_PER_THREAD; part++) {
      u32 index = first + part * THREADS;
      if (index >= sweep.vectors) break;
      if (reading) verify(tally, index, pattern(sweep, index, sweep.read_key), values[part]);
      if (writing) sink[index] = pattern(sweep, index, sweep.write_key);
    }
  }
  if (threadIdx.x == 0) atomicAdd(&tally[1], 1);
}

KERNEL read_sweep(const uint4* source, u32* tally, Sweep sweep) { run_sweep<true, false>(source, nullptr, tally, sweep); }

KERNEL write_sweep(uint4* sink, u32* tally, Sweep sweep) { run_sweep<false, true>(nullptr, sink, tally, sweep); }

KERNEL copy_sweep(const uint4* source, uint4* sink, u32* tally, Sweep sweep) {
  run_sweep<true, true>(source, sink, tally, sweep);
}

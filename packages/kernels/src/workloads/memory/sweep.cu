// targets: 60
// geometry: SWEEP_THREADS VECTORS_PER_THREAD
// See sweep-kernels.ts.
#include "tally.cuh"

constexpr u32 SWEEP_THREADS = 512, VECTORS_PER_THREAD = 2;

struct Contents {
  enum : u32 { RANDOM, ADDRESS, UNIFORM } pattern;
  u32 key;
};

struct Sweep {
  u32 vectors, part, seed, descending;
  Contents read, write;
};

INLINE uint4 vector_at(Sweep sweep, Contents contents, u32 index) {
  u32 key = contents.key;
  if (contents.pattern == Contents::UNIFORM) return make_uint4(key, key, key, key);
  if (contents.pattern == Contents::ADDRESS) {
    u32 first = 4 * index ^ sweep.part * golden ^ key;
    return make_uint4(first, first ^ 1, first ^ 2, first ^ 3);
  }
  u32 random = random_word(sweep.seed + sweep.part, index);
  return make_uint4(random ^ key, random * golden ^ key, random * 0x85ebca6bu ^ key, random * 0xc2b2ae35u ^ key);
}

template <bool reading, bool writing>
INLINE void run_sweep(const uint4* source, uint4* sink, u32* tally, Sweep sweep) {
  auto index_at = [&](u32 position) { return sweep.descending ? sweep.vectors - 1 - position : position; };
  u32 first = blockIdx.x * SWEEP_THREADS * VECTORS_PER_THREAD + threadIdx.x;
  for (; first < sweep.vectors; first += thread_count() * VECTORS_PER_THREAD) {
    uint4 values[VECTORS_PER_THREAD];
#pragma unroll
    for (u32 turn = 0; turn < VECTORS_PER_THREAD; turn++) {
      if (reading) values[turn] = source[index_at(min(first + turn * SWEEP_THREADS, sweep.vectors - 1))];
    }
#pragma unroll
    for (u32 turn = 0; turn < VECTORS_PER_THREAD; turn++) {
      if (first + turn * SWEEP_THREADS >= sweep.vectors) break;
      u32 index = index_at(first + turn * SWEEP_THREADS);
      if (reading) verify(tally, sweep.part, index, vector_at(sweep, sweep.read, index), values[turn]);
      if (writing) sink[index] = vector_at(sweep, sweep.write, index);
    }
  }
  note_block(tally);
}

KERNEL read_sweep(const uint4* source, u32* tally, Sweep sweep) { run_sweep<true, false>(source, nullptr, tally, sweep); }

KERNEL write_sweep(uint4* sink, u32* tally, Sweep sweep) { run_sweep<false, true>(nullptr, sink, tally, sweep); }

KERNEL copy_sweep(const uint4* source, uint4* sink, u32* tally, Sweep sweep) {
  run_sweep<true, true>(source, sink, tally, sweep);
}

KERNEL rewrite_sweep(uint4* sink, u32* tally, Sweep sweep) { run_sweep<true, true>(sink, sink, tally, sweep); }

// targets: 60
// geometry: REREAD_THREADS TURNS
// See reread-kernels.ts.
#include "tally.cuh"

constexpr u32 REREAD_THREADS = 128, TURNS = 4;

struct Reread {
  u32 chunks, seed, passes;
};

INLINE u32 base_of(Reread reread, u32 chunk) { return ((chunk * REREAD_THREADS + threadIdx.x) ^ reread.seed) * golden; }
INLINE u32 first_index(u32 chunk) { return chunk * TURNS * REREAD_THREADS + threadIdx.x; }

INLINE uint4 vector_of(u32 base, u32 turn) {
  return make_uint4(base * (8 * turn + 1), base * (8 * turn + 3), base * (8 * turn + 5), base * (8 * turn + 7));
}

INLINE void fill_chunk(uint4* sink, Reread reread, u32 chunk) {
#pragma unroll
  for (u32 turn = 0; turn < TURNS; turn++) {
    sink[first_index(chunk) + turn * REREAD_THREADS] = vector_of(base_of(reread, chunk), turn);
  }
}

template <typename Load>
INLINE void run_reread(const uint4* source, u32* tally, Reread reread, Load load) {
  u32 chunk = mix_bits(blockIdx.x) % reread.chunks;
#pragma unroll 1
  for (u32 pass = 0; pass < reread.passes; pass++) {
    uint4 values[TURNS];
    u32 sum = 0;
#pragma unroll
    for (u32 turn = 0; turn < TURNS; turn++) {
      values[turn] = load(source + first_index(chunk) + turn * REREAD_THREADS);
      sum += values[turn].x + values[turn].y + values[turn].z + values[turn].w;
    }
    u32 base = base_of(reread, chunk);
    if (sum != 256 * base) {
#pragma unroll
      for (u32 turn = 0; turn < TURNS; turn++) {
        verify(tally, 0, first_index(chunk) + turn * REREAD_THREADS, vector_of(base, turn), values[turn]);
      }
    }
    chunk = chunk + 1 == reread.chunks ? 0 : chunk + 1;
  }
  note_block(tally);
}

KERNEL fill_chunks(uint4* sink, Reread reread) { fill_chunk(sink, reread, blockIdx.x); }

KERNEL reread_global(const uint4* source, u32* tally, Reread reread) {
  run_reread(source, tally, reread, [](const uint4* vector) { return __ldg(vector); });
}

KERNEL reread_l2(const uint4* source, u32* tally, Reread reread) {
  run_reread(source, tally, reread, [](const uint4* vector) { return __ldcg(vector); });
}

KERNEL reread_shared(u32* tally, Reread reread) {
  for (u32 chunk = 0; chunk < reread.chunks; chunk++) fill_chunk(shared, reread, chunk);
  __syncthreads();
  run_reread(shared, tally, reread, [](const uint4* vector) { return *vector; });
}

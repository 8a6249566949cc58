// targets: 80
// geometry: BLOCK_QUERIES
// Attention a warp at a time, from Ampere on. Each warp keeps 16 queries in registers. The keys and values come 64 at a
// time, into two stages of shared memory in turn.
#include "softmax.cuh"

constexpr u32 BLOCK_QUERIES = 128, STEP_KEYS = 64, ATTENTION_THREADS = 2 * BLOCK_QUERIES;
// In vectors. A stage has both halves of the keys' depth, and then the values.
constexpr u32 KEY_HALF = STEP_KEYS * 8, KEYS_AND_VALUES = 4 * KEY_HALF;

template <u32 VECTORS>
INLINE void copy_vectors(uint4* target, const uint4* source) {
#pragma unroll
  for (u32 at = 0; at < VECTORS; at += ATTENTION_THREADS) copy_async(target + at + threadIdx.x, source + at + threadIdx.x);
}

// Adds the product of `rows` and 32 bytes of each of the rows in `columns` to `acc`.
template <u32 COUNT>
INLINE void add_product(u32 (&acc)[COUNT], const u32 (&rows)[4], const uint4* columns, u32 step) {
#pragma unroll
  for (u32 at = 0; at < COUNT; at += 8) {
    u32 both[4];
    load_rows(both, columns + 2 * at * 8, step);
#pragma unroll
    for (u32 half = 0; half < 2; half++) {
      const u32 column[2] = {both[half], both[half + 2]};
      mma<BF16>(*(u32(*)[4])(acc + at + 4 * half), rows, column);
    }
  }
}

constexpr u32 attention_mma_shared_bytes = 2 * KEYS_AND_VALUES * 16;

KERNEL __launch_bounds__(ATTENTION_THREADS, 1) attention_mma(ATTENTION_ARGUMENTS) {
  u32 tile = (blockIdx.x + problem.turn) % gridDim.x, tiles = problem.length / BLOCK_QUERIES;
  // The late queries go first, since they take longest under a causal mask.
  u32 head = tile / tiles * problem.length, first = (tiles - 1 - tile % tiles) * BLOCK_QUERIES;
  u32 steps = (problem.causal ? first + BLOCK_QUERIES : problem.length) / STEP_KEYS;
  u32 half = problem.heads * problem.length * 8, own = threadIdx.x / 32 * 16;

  auto stage_of = [&](u32 step) { return shared + step % 2 * KEYS_AND_VALUES; };
  auto fetch = [&](u32 step) {
    u32 key = head + STEP_KEYS * step;
    copy_vectors<KEY_HALF>(stage_of(step), k + key * 8);
    copy_vectors<KEY_HALF>(stage_of(step) + KEY_HALF, k + half + key * 8);
    copy_vectors<2 * KEY_HALF>(stage_of(step) + 2 * KEY_HALF, v + key * 16);
    commit_copies();
  };

  copy_vectors<2 * KEY_HALF>(stage_of(1), q + (head + first) * 8);
  copy_vectors<2 * KEY_HALF>(stage_of(1) + 2 * KEY_HALF, q + half + (head + first) * 8);
  fetch(0);
  await_copies<0>();
  __syncthreads();
  u32 queries[8][4], outputs[64] = {};
#pragma unroll
  for (u32 depth = 0; depth < 8; depth++) load_rows(queries[depth], stage_of(1) + depth / 4 * 2 * KEY_HALF + own * 8, depth % 4);

  Softmax softmax;
#pragma unroll 1
  for (u32 step = 0; step < steps; step++) {
    await_copies<0>();
    __syncthreads();
    if (step + 1 < steps) fetch(step + 1);
    u32 scores[32] = {}, weights[4][4];
#pragma unroll
    for (u32 depth = 0; depth < 8; depth++) add_product(scores, queries[depth], stage_of(step) + depth / 4 * KEY_HALF, depth % 4);
    int lead = first + own - STEP_KEYS * step;
    if (problem.causal && lead < int(STEP_KEYS)) softmax.mask(scores, lead);
    softmax.weigh(scores, problem.scale);
    softmax.rescale(outputs);
    round_weights(weights, scores);
#pragma unroll
    for (u32 depth = 0; depth < 4; depth++) add_product(outputs, weights[depth], stage_of(step) + 2 * KEY_HALF, depth);
  }
  softmax.store(out + (head + first + own) * 64, outputs);
}

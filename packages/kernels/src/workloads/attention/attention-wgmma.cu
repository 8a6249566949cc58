// targets: 90a
// Attention on Hopper. A cluster has 256 queries, and its blocks share the keys and values, which come 128 at a time.
// A warpgroup keeps its 64 queries in registers, and takes the softmax of one step while the last one's values are added.
#include "../../tiles/cluster.cuh"
#include "softmax.cuh"

constexpr u32 QUERIES = 256, KEYS = 128;

// A stage is a block's queries, or a step's keys or values. They come as Q, K0, K1, V0, K2, V1 and so on.
using Ring = StageRing<7, 2>;

struct Tile {
  // The head's first row, the block's first query within the head, and the steps of keys.
  u32 head, query, steps;
};

// A late tile and an early one go together, so that every cluster has as much to do under a causal mask.
template <typename Visit>
INLINE void for_each_tile(Attention problem, Visit visit) {
  u32 clusters = gridDim.x / 2, pairs = problem.length / QUERIES / 2;
  for (u32 pair = (blockIdx.x / 2 + problem.turn) % clusters; pair < problem.heads * pairs; pair += clusters) {
#pragma unroll 1
    for (u32 early = 0; early < 2; early++) {
      u32 first = QUERIES * (early ? pair % pairs : 2 * pairs - 1 - pair % pairs);
      u32 keys = problem.causal ? first + QUERIES : problem.length;
      visit(Tile{pair / pairs * problem.length, first + QUERIES / 2 * cluster_rank(), keys / KEYS});
    }
  }
}

INLINE void load_tile(Ring& ring, const uint4* q, const uint4* k, const uint4* v, Attention problem, Tile tile) {
  u32 half = problem.heads * problem.length * 8;
  ring.begin_filling();
  copy_bulk(ring.stage(), q + (tile.head + tile.query) * 8, PANEL_BYTES, ring.full());
  copy_bulk(ring.stage() + PANEL_BYTES, q + half + (tile.head + tile.query) * 8, PANEL_BYTES, ring.full());
  ring.advance();

  auto share = [&](const uint4* panel) {
    ring.begin_filling();
    copy_bulk_to_both(ring.stage() + cluster_rank() * PANEL_BYTES, panel, PANEL_BYTES, ring.full());
    ring.advance();
  };
#pragma unroll 1
  for (u32 step = 0; step <= tile.steps; step++) {
    u32 key = tile.head + KEYS * step;
    if (step < tile.steps) share(k + cluster_rank() * half + key * 8);
    if (step > 0) share(v + (key - KEYS + 64 * cluster_rank()) * 16);
  }
}

// Starts the product of `rows` and the next stage, and gives the barrier that frees the stage.
template <bool ADDS>
INLINE u32 start_product(Ring& ring, u32 (&acc)[64], const u32 (&rows)[8][4]) {
  u64 columns = describe_rows(ring.stage());
  u32 free = ring.free();
  ring.await_full();
  ring.advance();
  begin_products();
  wgmma_bf16<ADDS>(acc, rows[0], columns);
#pragma unroll
  for (u32 step = 1; step < 8; step++) wgmma_bf16<true>(acc, rows[step], columns + step / 4 * PANEL_BYTES / 16 + step % 4 * 2);
  commit_products();
  return free;
}

INLINE void attend(Ring& ring, u32* out, Attention problem, Tile tile, u32 warp) {
  u32 queries[8][4], weights[8][4], scores[64] = {}, outputs[64] = {};
  u32 query = tile.query + 16 * warp;
  Softmax softmax;
  auto weigh = [&](u32 step) {
    int lead = query - KEYS * step;
    if (problem.causal && lead < int(KEYS)) softmax.mask(scores, lead);
    softmax.weigh(scores, problem.scale);
  };

  u32 free_queries = ring.free();
  ring.await_full();
#pragma unroll
  for (u32 step = 0; step < 8; step++) {
    load_rows(queries[step], ring.vectors() + step / 4 * PANEL_BYTES / 16 + 16 * warp * 8, step % 4);
  }
  ring.advance();

  u32 free_keys = start_product<false>(ring, scores, queries);
  await_products<0>(scores);
  release(free_queries);
  release(free_keys);
  weigh(0);
  round_weights(weights, scores);

#pragma unroll 1
  for (u32 step = 1; step < tile.steps; step++) {
    free_keys = start_product<false>(ring, scores, queries);
    u32 free_values = start_product<true>(ring, outputs, weights);
    await_products<1>(scores);
    release(free_keys);
    weigh(step);
    await_products<0>(outputs);
    release(free_values);
    softmax.rescale(outputs);
    round_weights(weights, scores);
  }

  u32 free_values = start_product<true>(ring, outputs, weights);
  await_products<0>(outputs);
  release(free_values);
  softmax.store(out + (tile.head + query) * 64, outputs);
}

constexpr u32 attention_wgmma_shared_bytes = Ring::SHARED_BYTES;

KERNEL __cluster_dims__(2, 1, 1) __launch_bounds__(ROOMY_THREADS, 1) attention_wgmma(ATTENTION_ARGUMENTS) {
  run_cluster<Ring, ROOMY_THREADS>(
      [&](Ring& ring) { for_each_tile(problem, [&](Tile tile) { load_tile(ring, q, k, v, problem, tile); }); },
      [&](Ring& ring, u32 warp) { for_each_tile(problem, [&](Tile tile) { attend(ring, out, problem, tile, warp); }); });
}

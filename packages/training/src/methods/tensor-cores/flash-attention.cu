// targets: 80 90a
// Causal attention in BF16 for heads of 64, with scores that never leave the registers. A warpgroup owns a tile of 64
// tokens, and the other tokens' tiles stream past it. The backward pass is two kernels, one that owns queries and one
// that owns keys. That repeats two of its five products, but no two blocks add to one sum, so results repeat exactly.
#include "../../kernels/functions.cuh"
#include "warpgroup.cuh"

constexpr u32 RING_STAGES = 3;
constexpr float SCORE_SCALE = 0.125f, TO_EXPONENT = SCORE_SCALE * LOG2_E;

// `planes` counts the heads of all sequences.
struct Shape {
  u32 length, heads, planes;
};

// A block's place and its shared memory: OWN tiles for each warpgroup, and then a ring of stages with two tiles each.
template <u32 GROUPS_, u32 OWN>
struct Block {
  static constexpr u32 GROUPS = GROUPS_, THREADS = 128 * GROUPS, BYTES = (GROUPS * OWN + 2 * RING_STAGES) * TILE_BYTES + 1024;

  // `rank` is 0 for a head's longest block. `width` is the vectors in a row of y, and a third of those of qkv.
  u32 plane, rank, width, first_row, first_vector;
  // Read from one lane, so that the compiler knows it to be the same in all.
  u32 group = __shfl_sync(~0u, threadIdx.x / 128, 0), warp = threadIdx.x / 32 % 4;
  uint4* memory = shared + (-shared_address(shared) & 1023) / 16;

  // The longest blocks start first, among as many heads as the L2 cache holds.
  METHOD Block(Shape shape) {
    constexpr u32 TOGETHER = 48;
    u32 blocks = TOGETHER * (shape.length / 64 / GROUPS), first = blockIdx.x / blocks * TOGETHER;
    u32 count = min(TOGETHER, shape.planes - first);
    plane = first + blockIdx.x % blocks % count, rank = blockIdx.x % blocks / count;
    width = 8 * shape.heads, first_row = plane / shape.heads * shape.length, first_vector = plane % shape.heads * 8;
  }

  METHOD uint4* own(u32 which, u32 of_group) const { return memory + (of_group * OWN + which) * TILE_VECTORS; }
  METHOD uint4* own(u32 which) const { return own(which, group); }
  METHOD uint4* streamed(u32 which, u32 slot) const { return memory + (GROUPS * OWN + 2 * slot + which) * TILE_VECTORS; }

  // Where this head's tile begins in a matrix of `parts` parts side by side.
  METHOD u32 start(u32 tile, u32 parts, u32 part) const { return ((first_row + 64 * tile) * parts + part) * width + first_vector; }

  METHOD void copy(uint4* target, const uint4* matrix, u32 tile, u32 parts = 1, u32 part = 0) const {
    copy_tile<THREADS>(target, matrix + start(tile, parts, part), parts * width);
  }

  // Calls begin() once the own tiles are there, and visit(tile, slot) once what fetch(tile, slot) began to copy is.
  template <typename Fetch, typename Begin, typename Visit>
  METHOD void stream(u32 first, u32 end, Fetch fetch, Begin begin, Visit visit) const {
    auto fetch_any = [&](u32 tile, u32 slot) {
      if (tile < end) fetch(tile, slot);
      commit_copies();
    };
    commit_copies();
    fetch_any(first, 0), fetch_any(first + 1, 1);
    await_copies<2>();
    __syncthreads();
    begin();
#pragma unroll 1
    for (u32 tile = first, slot = 0, spare = 2; tile < end; tile++, spare = slot, slot = slot == 2 ? 0 : slot + 1) {
      await_copies<1>();
      show_copies_to_products();
      __syncthreads();
      fetch_any(tile + 2, spare);
      visit(tile, slot);
    }
    __syncthreads();
  }

  // By way of this warpgroup's tile `staging`.
  METHOD ColumnSums store(uint4* matrix, u32 tile, u32 parts, u32 part, const Sums& sums, u32 staging = 0) const {
    return store_rows(matrix + start(tile, parts, part) + 16 * warp * parts * width, parts * width, sums, own(staging) + 128 * warp);
  }

  // `partials` has a row for every 16 of d_qkv, with their sums.
  METHOD void store_gradient(uint4* d_qkv, float2* partials, u32 tile, u32 part, const Sums& sums) const {
    u32 row = first_row / 16 + 4 * tile + warp;
    store(d_qkv, tile, 3, part, sums, part / 2).store(partials + 4 * ((3 * row + part) * width + first_vector + lane() % 8));
  }

  // On the diagonal, no query sees a later key.
  template <bool ROWS_ARE_KEYS>
  METHOD void mask(Sums& scores, float hidden) const {
    UNROLLED for (u32 sum = 0; sum < 32; sum++) {
      u32 row = 16 * warp + row_of(sum);
      if (ROWS_ARE_KEYS ? row > column_of(sum) : column_of(sum) > row) scores[sum] = hidden;
    }
  }
};

// Four neighbouring lanes share a row.
INLINE float sum_of_row(float value) {
  value += __shfl_xor_sync(~0u, value, 1);
  return value + __shfl_xor_sync(~0u, value, 2);
}

INLINE float highest_of_row(float value) {
  value = fmaxf(value, __shfl_xor_sync(~0u, value, 1));
  return fmaxf(value, __shfl_xor_sync(~0u, value, 2));
}

INLINE void scale(Sums& sums, float upper_rows, float lower_rows) {
  UNROLLED for (u32 sum = 0; sum < 32; sum++) sums[sum] *= half_of(sum) ? lower_rows : upper_rows;
}

typedef Block<2, 1> ForwardBlock;
constexpr u32 attend_shared_bytes = ForwardBlock::BYTES;

KERNEL __launch_bounds__(ForwardBlock::THREADS, 2) attend(IN(uint4) qkv, OUT(uint4) y, OUT(float) log_sums, Shape shape) {
  ForwardBlock block(shape);
  u32 end = shape.length / 64 - block.GROUPS * block.rank, own_tile = end - block.GROUPS + block.group;
  UNROLLED for (u32 group = 0; group < block.GROUPS; group++) block.copy(block.own(0, group), qkv, end - block.GROUPS + group, 3, 0);
  auto fetch = [&](u32 tile, u32 slot) {
    block.copy(block.streamed(0, slot), qkv, tile, 3, 1), block.copy(block.streamed(1, slot), qkv, tile, 3, 2);
  };

  Sums output = {};
  float highs[2] = {LOWEST, LOWEST}, totals[2] = {};
  block.stream(0, end, fetch, [] {}, [&](u32 tile, u32 slot) {
    if (tile > own_tile) return;
    Sums scores;
    multiply(scores, block.own(0), block.streamed(0, slot));
    settle(scores);
    if (tile == own_tile) block.mask<false>(scores, LOWEST);
    float higher[2] = {highs[0], highs[1]}, fading[2];
    UNROLLED for (u32 sum = 0; sum < 32; sum++) higher[half_of(sum)] = fmaxf(higher[half_of(sum)], scores[sum]);
    UNROLLED for (u32 half = 0; half < 2; half++) {
      higher[half] = highest_of_row(higher[half]);
      fading[half] = fast_exp2((highs[half] - higher[half]) * TO_EXPONENT);
      highs[half] = higher[half], totals[half] *= fading[half];
    }
    UNROLLED for (u32 sum = 0; sum < 32; sum++) {
      totals[half_of(sum)] += scores[sum] = fast_exp2(fmaf(scores[sum], TO_EXPONENT, -highs[half_of(sum)] * TO_EXPONENT));
    }
    scale(output, fading[0], fading[1]);
    accumulate(output, scores, block.streamed(1, slot));
    settle(output);
  });

  UNROLLED for (u32 half = 0; half < 2; half++) {
    totals[half] = sum_of_row(totals[half]);
    u32 query = block.plane * shape.length + 64 * own_tile + 16 * block.warp + row_of(2 * half);
    if (lane() % 4 == 0) log_sums[query] = highs[half] * TO_EXPONENT + log2f(totals[half]);
  }
  scale(output, 1 / totals[0], 1 / totals[1]);
  block.store(y, own_tile, 1, 0, output);
}

typedef Block<2, 3> QueryBlock;
constexpr u32 attend_back_queries_shared_bytes = QueryBlock::BYTES;

// `means` gets each query's mean gradient of its shares, which is the dot product of its y and dy.
KERNEL __launch_bounds__(QueryBlock::THREADS, 2)
    attend_back_queries(IN(uint4) qkv, IN(uint4) y, IN(uint4) dy, IN(float) log_sums, OUT(uint4) d_qkv, OUT(float2) partials,
                        OUT(float) means, Shape shape) {
  QueryBlock block(shape);
  u32 end = shape.length / 64 - block.GROUPS * block.rank, own_tile = end - block.GROUPS + block.group;
  UNROLLED for (u32 group = 0; group < block.GROUPS; group++) {
    u32 tile = end - block.GROUPS + group;
    block.copy(block.own(0, group), qkv, tile, 3, 0), block.copy(block.own(1, group), dy, tile), block.copy(block.own(2, group), y, tile);
  }
  auto fetch = [&](u32 tile, u32 slot) {
    block.copy(block.streamed(0, slot), qkv, tile, 3, 1), block.copy(block.streamed(1, slot), qkv, tile, 3, 2);
  };

  u32 query = block.plane * shape.length + 64 * own_tile + 16 * block.warp + row_of(0);
  float log_sum[2] = {log_sums[query], log_sums[query + 8]}, mean[2] = {};
  auto find_means = [&] {
    Fragments slopes, outputs;
    load_fragments(slopes, block.own(1), block.warp), load_fragments(outputs, block.own(2), block.warp);
    UNROLLED for (u32 half = 0; half < 2; half++) {
      UNROLLED for (u32 step = 0; step < 4; step++) {
        auto quad = [&](const Fragments& words) { return widen(Bf16Quad{words[step][half], words[step][half + 2]}); };
        mean[half] += total(quad(slopes) * quad(outputs));
      }
      mean[half] = sum_of_row(mean[half]);
      if (lane() % 4 == 0) means[query + 8 * half] = mean[half];
    }
  };

  Sums gradient = {};
  block.stream(0, end, fetch, find_means, [&](u32 tile, u32 slot) {
    if (tile > own_tile) return;
    Sums shares, slopes;
    multiply(shares, block.own(0), block.streamed(0, slot));
    multiply(slopes, block.own(1), block.streamed(1, slot));
    settle<1>(shares);
    UNROLLED for (u32 sum = 0; sum < 32; sum++) shares[sum] = fast_exp2(fmaf(shares[sum], TO_EXPONENT, -log_sum[half_of(sum)]));
    if (tile == own_tile) block.mask<false>(shares, 0);
    settle(slopes);
    UNROLLED for (u32 sum = 0; sum < 32; sum++) slopes[sum] = shares[sum] * (slopes[sum] - mean[half_of(sum)]);
    accumulate(gradient, slopes, block.streamed(0, slot));
    settle(gradient);
  });
  scale(gradient, SCORE_SCALE, SCORE_SCALE);
  block.store_gradient(d_qkv, partials, own_tile, 0, gradient);
}

// Behind the ring, each stage has its 64 queries' log sums and means.
typedef Block<1, 2> KeyBlock;
constexpr u32 attend_back_keys_shared_bytes = KeyBlock::BYTES + RING_STAGES * 512;

// Its scores are transposed, with a row for each key.
KERNEL __launch_bounds__(KeyBlock::THREADS, 3)
    attend_back_keys(IN(uint4) qkv, IN(uint4) dy, IN(uint4) log_sums, IN(uint4) means, OUT(uint4) d_qkv, OUT(float2) partials,
                     Shape shape) {
  KeyBlock block(shape);
  u32 own_tile = block.rank;
  block.copy(block.own(0), qkv, own_tile, 3, 1), block.copy(block.own(1), qkv, own_tile, 3, 2);
  auto statistics = [&](u32 slot) { return block.streamed(0, RING_STAGES) + 32 * slot; };
  auto fetch = [&](u32 tile, u32 slot) {
    block.copy(block.streamed(0, slot), qkv, tile, 3, 0), block.copy(block.streamed(1, slot), dy, tile);
    const uint4* source = (lane() < 16 ? log_sums : means) + block.plane * shape.length / 4 + 16 * tile + lane() % 16;
    if (threadIdx.x < 32) copy_async(statistics(slot) + lane(), source);
  };

  Sums d_keys = {}, d_values = {};
  block.stream(own_tile, shape.length / 64, fetch, [] {}, [&](u32 tile, u32 slot) {
    auto statistic = [&](u32 which, u32 sum) {
      float2 pair = ((const float2*)statistics(slot))[32 * which + sum / 4 * 4 + lane() % 4];
      return sum % 2 ? pair.y : pair.x;
    };
    Sums shares, slopes;
    multiply(shares, block.own(0), block.streamed(0, slot));
    multiply(slopes, block.own(1), block.streamed(1, slot));
    settle<1>(shares);
    UNROLLED for (u32 sum = 0; sum < 32; sum++) shares[sum] = fast_exp2(fmaf(shares[sum], TO_EXPONENT, -statistic(0, sum)));
    if (tile == own_tile) block.mask<true>(shares, 0);
    settle(slopes);
    UNROLLED for (u32 sum = 0; sum < 32; sum++) slopes[sum] = shares[sum] * (slopes[sum] - statistic(1, sum));
    accumulate(d_values, shares, block.streamed(1, slot));
    accumulate(d_keys, slopes, block.streamed(0, slot));
    settle<1>(d_values), settle(d_keys);
  });
  scale(d_keys, SCORE_SCALE, SCORE_SCALE);
  block.store_gradient(d_qkv, partials, own_tile, 1, d_keys), block.store_gradient(d_qkv, partials, own_tile, 2, d_values);
}

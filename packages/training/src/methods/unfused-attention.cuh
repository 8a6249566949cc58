// See unfused-attention.ts. For one type of Quad.

#define HEADS u32 count, u32 length, u32 heads, u32 pitch, u32 first

// Where a quad of the heads' planes lies among the tokens' rows. A head has 16 quads.
#define AMONG_TOKENS \
  (index / 16 / length / heads * length + index / 16 % length) * pitch + first + index / 16 / length % heads * 16 + index % 16

KERNEL NAMED(split_heads)(IN(Quad) x, OUT(Quad) y, HEADS) { EACH_QUAD y[index] = x[AMONG_TOKENS]; }
KERNEL NAMED(merge_heads)(IN(Quad) x, OUT(Quad) y, HEADS) { EACH_QUAD y[AMONG_TOKENS] = x[index]; }

// A thread has one quad of a row. Those of later tokens count as the lowest of scores.
#define CAUSAL_SCORES                                                                                    \
  u32 index = row * (length / 4) + threadIdx.x, first = 4 * threadIdx.x;                                 \
  float4 given = first <= row % length ? widen(scores[index]) : float4{};                                \
  float4 masked = each([&](u32 key, float score) { return key <= row % length ? score : LOWEST; },       \
                       make_uint4(first, first + 1, first + 2, first + 3), given)

KERNEL NAMED(softmax)(IN(Quad) scores, OUT(Quad) shares, OUT(float) log_sums, u32 rows, u32 length, float scale) {
  Reduction reduction;
  EACH_ROW {
    CAUSAL_SCORES;
    float top = reduction.most(highest(masked)) * scale * LOG2_E;
    float4 weights = powers(masked, scale * LOG2_E, top);
    float sum = reduction.sum(total(weights));
    if (first < length) store(shares[index], weights * (1 / sum));
    if (first == 0) log_sums[row] = top + log2f(sum);
  }
}

KERNEL NAMED(softmax_back)(IN(Quad) scores, IN(Quad) d_shares, IN(float) log_sums, OUT(Quad) shares, OUT(Quad) d_scores,
                           u32 rows, u32 length, float scale) {
  Reduction reduction;
  EACH_ROW {
    CAUSAL_SCORES;
    float4 share = powers(masked, scale * LOG2_E, log_sums[row]), slope = first <= row % length ? widen(d_shares[index]) : float4{};
    float mean = reduction.sum(total(share * slope));
    if (first < length) store(shares[index], share), store(d_scores[index], share * (slope - splat(mean)) * scale);
  }
}

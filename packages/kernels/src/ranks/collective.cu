// targets: 60
// See collective.ts and all-reduce.ts.
#include "../workloads/memory/tally.cuh"

KERNEL sum_ranks(const float4* __restrict__ others, float4* __restrict__ bucket, u32 count, u32 first, u32 ranks, u32 own,
                 float scale) {
  for (u32 index = thread_index(); index < count; index += thread_count()) {
    float4 sum = {};
    for (u32 rank = 0; rank < ranks; rank++) {
      float4 term = rank == own ? bucket[first + index] : others[rank * count + index];
      sum = make_float4(sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w);
    }
    bucket[first + index] = make_float4(sum.x * scale, sum.y * scale, sum.z * scale, sum.w * scale);
  }
}

struct Terms {
  u32 vectors, seed, ranks;
};

// The bits of an element's sum over some ranks. Each term is a whole number, times a power of two that all ranks share.
// All of them add up to 2^23 at most, so FP32 holds every partial sum exactly, in whatever order they are taken.
INLINE u32 sum_of_terms(Terms terms, u32 element, u32 first_rank, u32 end_rank) {
  u32 word = random_word(terms.seed, element), shift = 8 + (32 - __clz(terms.ranks - 1));
  int sum = 0;
  for (u32 rank = first_rank; rank < end_rank; rank++) sum += (int)(word * (2 * rank * golden + 1)) >> shift;
  return __float_as_uint((float)sum * __uint_as_float((111 + (word & 31)) << 23));
}

INLINE uint4 vector_of_sums(Terms terms, u32 index, u32 first_rank, u32 end_rank) {
  auto at = [&](u32 word) { return sum_of_terms(terms, 4 * index + word, first_rank, end_rank); };
  return make_uint4(at(0), at(1), at(2), at(3));
}

KERNEL fill_terms(uint4* data, float4* votes, Terms terms, u32 rank, u32 vote) {
  if (thread_index() == 0) *votes = make_float4(vote, 0, 0, 0);
  for (u32 index = thread_index(); index < terms.vectors; index += thread_count()) {
    data[index] = vector_of_sums(terms, index, rank, rank + 1);
  }
}

KERNEL check_sums(const uint4* data, u32* tally, Terms terms) {
  for (u32 index = thread_index(); index < terms.vectors; index += thread_count()) {
    verify(tally, 0, index, vector_of_sums(terms, index, 0, terms.ranks), data[index]);
  }
  note_block(tally);
}

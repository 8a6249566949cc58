// targets: 60
#include "common.cuh"

INLINE u32 scramble(u32 word, u32 place) {
  u32 scrambled = ((word ^ word >> 16) + place) * golden;
  return scrambled ^ scrambled >> 15;
}

// See digest.ts. It reads from the end, where the kernel before it has just left its output in the L2 cache.
KERNEL digest(const uint4* __restrict__ data, u32* digests, u32 vectors, u32 slot) {
  u32 per_block = (vectors + gridDim.x - 1) / gridDim.x;
  u32 first = (gridDim.x - 1 - blockIdx.x) * per_block;
  u32 end = min(first + per_block, vectors);
  u32 sum = 0;
#pragma unroll 8
  for (u32 index = first + threadIdx.x; index < end; index += blockDim.x) {
    uint4 words = data[index];
    sum += scramble(words.x, 4 * index) + scramble(words.y, 4 * index + 1);
    sum += scramble(words.z, 4 * index + 2) + scramble(words.w, 4 * index + 3);
  }
  atomicAdd(&digests[slot * blockDim.x + threadIdx.x], sum);
}

// Shared by every CUDA source. NVRTC compiles them with no system headers.
#pragma once

typedef unsigned int u32;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void
#define METHOD __device__ __forceinline__
#define INLINE static METHOD

INLINE u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
INLINE u32 thread_count() { return gridDim.x * blockDim.x; }

// The same hash as mix.ts.
constexpr u32 golden = 0x9e3779b9u;

INLINE u32 mix_bits(u32 value) {
  u32 first = (value ^ (value >> 16)) * 0x85ebca6bu;
  u32 second = (first ^ (first >> 13)) * 0xc2b2ae35u;
  return second ^ (second >> 16);
}

INLINE u32 random_word(u32 seed, u32 index) { return mix_bits((index * golden) ^ seed); }

// A block's shared memory. Each launch says how much there is.
extern __shared__ uint4 shared[];

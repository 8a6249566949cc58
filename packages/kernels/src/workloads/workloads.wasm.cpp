// The CPU's kernels for these workloads: their CUDA sources as they are, or a twin in vectors where the rate is measured.
#include "../backends/cpu/grid.h"

inline unsigned sm_id() { return 0; }
inline unsigned long long sm_cycles() { return 0; }
inline unsigned long long nanoseconds() { return 0; }
inline float inverse_root(float value) { return 1 / sqrtf(value); }

#include "../device/digest.cu"
#include "calibration/calibrate.cu"
#include "gemm/checks/checksums.cu"
#include "gemm/checks/permutation.cu"
#include "gemm/fill.cu"
#include "memory/sweep.cu"
#include "nbody/nbody.cu"

namespace {

using Words = Vector<u32>;
using Floats = Vector<float>;

// This block's share of `count` things.
struct Share {
  u32 first, end;

  explicit Share(u32 count) {
    u32 each = (count + gridDim.x - 1) / gridDim.x;
    first = min(count, blockIdx.x * each), end = min(count, first + each);
  }
};

void digest_in_vectors(const Words* data, u32* digests, u32 vectors, u32 slot) {
  Share own(vectors);
  Words sums = {}, places = 4 * own.first + Words{0, 1, 2, 3};
  Words factor = in_register(Words{} + golden), step = in_register(Words{} + 4);
  for (u32 index = own.first; index < own.end; index++, places += step) {
    Words scrambled = ((data[index] ^ data[index] >> 16) + places) * factor;
    sums += scrambled ^ scrambled >> 15;
  }
  atomicAdd(&digests[slot * blockDim.x + blockIdx.x % blockDim.x], sums[0] + sums[1] + sums[2] + sums[3]);
}

template <bool READING, bool WRITING>
void sweep_in_vectors(const Words* source, Words* sink, u32* tally, Sweep sweep) {
  Share own(sweep.vectors);
  Words factors = in_register(Words{1, golden, 0x85ebca6bu, 0xc2b2ae35u}), places = in_register(Words{0, 1, 2, 3});
  auto over = [&](auto plain) {
    for (u32 position = own.first; position < own.end; position++) {
      u32 index = sweep.descending ? sweep.vectors - 1 - position : position;
      if (READING) {
        Words wrong = source[index] ^ plain(sweep.read, index) ^ sweep.read.key;
        if (__builtin_expect(wasm_v128_any_true(wrong), false)) verify(tally, sweep.part, index, {}, __builtin_bit_cast(uint4, wrong));
      }
      if (WRITING) sink[index] = plain(sweep.write, index) ^ sweep.write.key;
    }
  };
  auto random = [&](Contents, u32 index) { return random_word(sweep.seed + sweep.part, index) * factors; };
  // The bandwidth is measured with random contents, so those have a loop with no choice in it.
  if ((!READING || sweep.read.pattern == Contents::RANDOM) && (!WRITING || sweep.write.pattern == Contents::RANDOM)) over(random);
  else over([&](Contents contents, u32 index) -> Words {
    if (contents.pattern == Contents::RANDOM) return random(contents, index);
    return contents.pattern == Contents::ADDRESS ? (4 * index ^ sweep.part * golden) ^ places : Words{};
  });
  note_block(tally);
}

void read_sweep_in_vectors(const Words* source, u32* tally, Sweep sweep) { sweep_in_vectors<true, false>(source, nullptr, tally, sweep); }
void write_sweep_in_vectors(Words* sink, u32* tally, Sweep sweep) { sweep_in_vectors<false, true>(nullptr, sink, tally, sweep); }
void copy_sweep_in_vectors(const Words* source, Words* sink, u32* tally, Sweep sweep) { sweep_in_vectors<true, true>(source, sink, tally, sweep); }
void rewrite_sweep_in_vectors(Words* sink, u32* tally, Sweep sweep) { sweep_in_vectors<true, true>(sink, sink, tally, sweep); }

// Four bodies side by side.
void attract_in_vectors(const float4* state, float4* pulls, u32 bodies, u32 first, u32 shares, u32 per_share, u32 turn,
                        u32 first_block, u32 blocks) {
  constexpr u32 BLOCK_BODIES = ATTRACT_THREADS * BODIES_PER_THREAD;
  u32 share = blockIdx.x % shares, begin = (first_block + (blockIdx.x / shares + turn) % blocks) * BLOCK_BODIES;
  u32 start = first + share * per_share, end = min(start + per_share, bodies);
  Floats softening = in_register(Floats{} + SOFTENING);
  for (u32 own = begin; own < min(begin + BLOCK_BODIES, bodies); own += 4) {
    Floats x, y, z, pull_x = {}, pull_y = {}, pull_z = {};
    for (u32 lane = 0; lane < 4; lane++) {
      float4 body = state[min(own + lane, bodies - 1)];
      x[lane] = body.x, y[lane] = body.y, z[lane] = body.z;
    }
    for (u32 source = start; source < end; source++) {
      Floats dx = state[source].x - x, dy = state[source].y - y, dz = state[source].z - z;
      Floats square = multiply_add(dx, dx, multiply_add(dy, dy, multiply_add(dz, dz, softening)));
      Floats strength = state[source].w / (square * (Floats)wasm_f32x4_sqrt(square));
      pull_x = multiply_add(dx, strength, pull_x), pull_y = multiply_add(dy, strength, pull_y), pull_z = multiply_add(dz, strength, pull_z);
    }
    for (u32 lane = 0; lane < min(4, bodies - own); lane++) {
      float4& sum = pulls[share * bodies + own + lane];
      sum = scaled_sum(sum, {pull_x[lane], pull_y[lane], pull_z[lane], 0}, 1);
    }
  }
}

void accumulate_in_vectors(const Floats* a, const Floats* b, Floats* c, u32 elements) {
  Share own((elements + 3) / 4);
  Floats factor = in_register(Floats{} + 3.14f);
  for (u32 index = own.first; index < own.end; index++) c[index] += a[index] * factor + b[index] / factor;
}

}

EXPORT_CUDA(calibrate)
EXPORT_CUDA(fill_operand)
EXPORT_CUDA(sum_inputs)
EXPORT_CUDA(sum_rows_and_columns)
EXPORT_CUDA(compare_permutation)
EXPORT_CUDA(place_bodies)
EXPORT_CUDA(advance)
EXPORT_VECTORS(digest)
EXPORT_VECTORS(read_sweep)
EXPORT_VECTORS(write_sweep)
EXPORT_VECTORS(copy_sweep)
EXPORT_VECTORS(rewrite_sweep)
EXPORT_VECTORS(attract)
EXPORT_VECTORS(accumulate)

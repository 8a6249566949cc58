// targets: 60
// See kernels.ts and bodies.ts.
#include "../../device/common.cuh"

constexpr u32 ATTRACT_THREADS = 128, BODIES_PER_THREAD = 8;
constexpr float SOFTENING = 1.0f / 128, TIME_STEP = 1.0f / 64;

#ifdef __CUDACC__
// rsqrtf spends three more instructions on numbers too small to occur here.
INLINE float inverse_root(float value) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
#endif

INLINE float4 scaled_sum(float4 base, float4 step, float scale) {
  return make_float4(base.x + step.x * scale, base.y + step.y * scale, base.z + step.z * scale, base.w + step.w * scale);
}

KERNEL place_bodies(float4* state, u32 bodies, u32 seed) {
  for (u32 body = thread_index(); body < bodies; body += thread_count()) {
    auto fraction = [&](u32 part) { return (random_word(seed, 4 * body + part) >> 9) / 8388608.0f; };
    state[body] = make_float4(2 * fraction(0) - 1, 2 * fraction(1) - 1, 2 * fraction(2) - 1, fraction(3) + 0.5f);
    state[bodies + body] = {};
  }
}

KERNEL __launch_bounds__(ATTRACT_THREADS, 4)
    attract(const float4* __restrict__ state, float4* pulls, u32 bodies, u32 first, u32 shares, u32 per_share, u32 turn) {
  float4* sources = (float4*)shared;
  float* softenings = (float*)(sources + ATTRACT_THREADS);
  u32 share = blockIdx.x % shares;
  u32 own = (blockIdx.x / shares + turn) % (gridDim.x / shares) * ATTRACT_THREADS * BODIES_PER_THREAD + threadIdx.x;
  float4 places[BODIES_PER_THREAD], sums[BODIES_PER_THREAD] = {};
#pragma unroll
  for (u32 body = 0; body < BODIES_PER_THREAD; body++) places[body] = state[min(own + body * ATTRACT_THREADS, bodies - 1)];

  u32 start = first + share * per_share;
  for (u32 tile = start; tile < min(start + per_share, bodies); tile += ATTRACT_THREADS) {
    float4 fetched = state[min(tile + threadIdx.x, bodies - 1)];
    float weight = inverse_root(fetched.w);
    float softening = SOFTENING * weight * weight;
    if (tile + threadIdx.x >= bodies) weight = 0;
    __syncthreads();
    sources[threadIdx.x] = make_float4(fetched.x * weight, fetched.y * weight, fetched.z * weight, -weight);
    softenings[threadIdx.x] = softening;
    __syncthreads();
#pragma unroll 4
    for (u32 index = 0; index < ATTRACT_THREADS; index++) {
      float4 source = sources[index];
#pragma unroll
      for (u32 body = 0; body < BODIES_PER_THREAD; body++) {
        float x = fmaf(source.w, places[body].x, source.x);
        float y = fmaf(source.w, places[body].y, source.y);
        float z = fmaf(source.w, places[body].z, source.z);
        float inverse = inverse_root(fmaf(x, x, fmaf(y, y, fmaf(z, z, softenings[index]))));
        float strength = inverse * inverse * inverse;
        sums[body].x = fmaf(x, strength, sums[body].x);
        sums[body].y = fmaf(y, strength, sums[body].y);
        sums[body].z = fmaf(z, strength, sums[body].z);
      }
    }
  }
#pragma unroll
  for (u32 body = 0; body < BODIES_PER_THREAD; body++) {
    u32 index = own + body * ATTRACT_THREADS;
    if (index < bodies) pulls[share * bodies + index] = scaled_sum(pulls[share * bodies + index], sums[body], 1);
  }
}

KERNEL advance(const float4* state, float4* next, float4* pulls, u32 bodies, u32 shares) {
  for (u32 body = thread_index(); body < bodies; body += thread_count()) {
    float4 pull = {};
    for (u32 share = 0; share < shares; share++) {
      pull = scaled_sum(pull, pulls[share * bodies + body], 1);
      pulls[share * bodies + body] = {};
    }
    float4 velocity = scaled_sum(state[bodies + body], pull, TIME_STEP / bodies);
    next[body] = scaled_sum(state[body], velocity, TIME_STEP);
    next[bodies + body] = velocity;
  }
}

// targets: 60
// See kernels.ts and bodies.ts.
#include "../../device/common.cuh"

constexpr u32 ATTRACT_THREADS = 128, BODIES_PER_THREAD = 8;
constexpr float SOFTENING = 1.0f / 128, TIME_STEP = 1.0f / 64, PLACE_SCALE = 8;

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

template <typename Visit>
INLINE void each_body(Visit visit) {
#pragma unroll
  for (u32 body = 0; body < BODIES_PER_THREAD; body++) visit(body);
}

KERNEL place_bodies(float4* state, u32 bodies, u32 seed) {
  for (u32 body = thread_index(); body < bodies; body += thread_count()) {
    auto fraction = [&](u32 part) { return (random_word(seed, 4 * body + part) >> 9) / 8388608.0f; };
    state[body] = make_float4(2 * fraction(0) - 1, 2 * fraction(1) - 1, 2 * fraction(2) - 1, fraction(3) + 0.5f);
    state[bodies + body] = {};
  }
}

KERNEL __launch_bounds__(ATTRACT_THREADS, 2)
    attract(const float4* __restrict__ state, float4* pulls, u32 bodies, u32 first, u32 shares, u32 per_share, u32 turn,
            u32 first_block, u32 blocks) {
  float4* sources = (float4*)shared;
  float* softenings = (float*)(sources + ATTRACT_THREADS);
  u32 share = blockIdx.x % shares;
  u32 own = (first_block + (blockIdx.x / shares + turn) % blocks) * ATTRACT_THREADS * BODIES_PER_THREAD + threadIdx.x;
  float4 places[BODIES_PER_THREAD], sums[BODIES_PER_THREAD] = {};
  each_body([&](u32 body) {
    float4 place = state[min(own + body * ATTRACT_THREADS, bodies - 1)];
    places[body] = make_float4(PLACE_SCALE * place.x, PLACE_SCALE * place.y, PLACE_SCALE * place.z, 0);
  });

  u32 start = first + share * per_share;
  for (u32 tile = start; tile < min(start + per_share, bodies); tile += ATTRACT_THREADS) {
    float4 fetched = state[min(tile + threadIdx.x, bodies - 1)];
    float weight = inverse_root(fetched.w);
    float softening = SOFTENING * weight * weight;
    if (tile + threadIdx.x >= bodies) weight = 0;
    __syncthreads();
    sources[threadIdx.x] = make_float4(fetched.x * weight, fetched.y * weight, fetched.z * weight, -weight / PLACE_SCALE);
    softenings[threadIdx.x] = softening;
    __syncthreads();
#pragma unroll 4
    for (u32 index = 0; index < ATTRACT_THREADS; index++) {
      float4 source = sources[index];
      float x[BODIES_PER_THREAD], y[BODIES_PER_THREAD], z[BODIES_PER_THREAD], inverse[BODIES_PER_THREAD];
      // One operation for all bodies before the next, so that neighbouring instructions share operands.
      each_body([&](u32 body) { x[body] = fmaf(source.w, places[body].x, source.x); });
      each_body([&](u32 body) { y[body] = fmaf(source.w, places[body].y, source.y); });
      each_body([&](u32 body) { z[body] = fmaf(source.w, places[body].z, source.z); });
      each_body([&](u32 body) { inverse[body] = fmaf(z[body], z[body], softenings[index]); });
      each_body([&](u32 body) { inverse[body] = inverse_root(fmaf(x[body], x[body], fmaf(y[body], y[body], inverse[body]))); });
      each_body([&](u32 body) {
        float strength = inverse[body] * inverse[body] * inverse[body];
        sums[body].x = fmaf(x[body], strength, sums[body].x);
        sums[body].y = fmaf(y[body], strength, sums[body].y);
        sums[body].z = fmaf(z[body], strength, sums[body].z);
      });
    }
  }
  each_body([&](u32 body) {
    u32 index = own + body * ATTRACT_THREADS;
    if (index < bodies) pulls[share * bodies + index] = scaled_sum(pulls[share * bodies + index], sums[body], 1);
  });
}

KERNEL advance(const float4* state, float4* next, float4* pulls, u32 bodies, u32 shares, u32 begin, u32 end) {
  for (u32 body = begin + thread_index(); body < end; body += thread_count()) {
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

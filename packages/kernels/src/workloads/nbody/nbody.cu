// targets: 60
// geometry: ATTRACT_THREADS BODIES_PER_THREAD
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

INLINE float square_of(float4 place) { return place.x * place.x + place.y * place.y + place.z * place.z; }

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
  float4 *distant = (float4*)shared, *massive = distant + ATTRACT_THREADS;
  u32 share = blockIdx.x % shares;
  u32 own = (first_block + (blockIdx.x / shares + turn) % blocks) * ATTRACT_THREADS * BODIES_PER_THREAD + threadIdx.x;
  float4 places[BODIES_PER_THREAD], accumulators[BODIES_PER_THREAD] = {};
  each_body([&](u32 body) {
    float4 place = state[min(own + body * ATTRACT_THREADS, bodies - 1)];
    places[body] = make_float4(-2 * place.x, -2 * place.y, -2 * place.z, square_of(place));
  });

  u32 start = first + share * per_share;
  for (u32 tile = start; tile < min(start + per_share, bodies); tile += ATTRACT_THREADS) {
    float4 fetched = state[min(tile + threadIdx.x, bodies - 1)];
    float mass = tile + threadIdx.x < bodies ? fetched.w : 0;
    __syncthreads();
    distant[threadIdx.x] = make_float4(fetched.x, fetched.y, fetched.z, square_of(fetched) + SOFTENING);
    massive[threadIdx.x] = make_float4(fetched.x * mass, fetched.y * mass, fetched.z * mass, mass / 2);
    __syncthreads();
#pragma unroll 2
    for (u32 index = 0; index < ATTRACT_THREADS; index++) {
      float4 source = distant[index], moment = massive[index];
      float value[BODIES_PER_THREAD];
      // One operation for all bodies before the next, so that neighbouring instructions share operands. Of 40 orders and
      // unrollings, this one lets the fewest of them wait for the register file.
      each_body([&](u32 body) { value[body] = fmaf(source.x, places[body].x, source.w); });
      each_body([&](u32 body) { value[body] += places[body].w; });
      each_body([&](u32 body) { value[body] = fmaf(source.y, places[body].y, value[body]); });
      each_body([&](u32 body) { value[body] = inverse_root(fmaf(source.z, places[body].z, value[body])); });
      each_body([&](u32 body) {
        float strength = value[body] * value[body] * value[body];
        accumulators[body].x = fmaf(strength, moment.x, accumulators[body].x);
        accumulators[body].y = fmaf(strength, moment.y, accumulators[body].y);
        accumulators[body].z = fmaf(strength, moment.z, accumulators[body].z);
        accumulators[body].w = fmaf(strength, moment.w, accumulators[body].w);
      });
    }
  }
  each_body([&](u32 body) {
    u32 index = own + body * ATTRACT_THREADS;
    if (index >= bodies) return;
    pulls[share * bodies + index] =
        scaled_sum(pulls[share * bodies + index], scaled_sum(accumulators[body], places[body], accumulators[body].w), 1);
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

// The main loop of every GEMM kernel but Hopper's: global memory to stages of shared memory to two sets of registers.
#pragma once
#include "tiles.cuh"

#if __CUDA_ARCH__ >= 800
constexpr bool ASYNCHRONOUS = true;
#else
constexpr bool ASYNCHRONOUS = false;
#endif

// Before Ampere a stage in flight waits in registers, so there is only one.
constexpr u32 STAGES = ASYNCHRONOUS ? 3 : 2;

// Brings in one operand's part of each stage: RUNS runs of WIDTH vectors, which lie `pitch` apart in global memory.
template <u32 THREADS, u32 RUNS, u32 WIDTH>
struct Feed {
  static constexpr u32 VECTORS = RUNS * WIDTH, COPIES = VECTORS / THREADS;
  const uint4* next;
  u32 pitch;
  uint4 in_flight[COPIES];

  METHOD Feed(const uint4* corner, u32 pitch)
      : next(corner + threadIdx.x / WIDTH * pitch + threadIdx.x % WIDTH), pitch(pitch) {}

  METHOD void start(uint4* stage) {
#pragma unroll
    for (u32 copy = 0; copy < COPIES; copy++) {
      const uint4* source = next + copy * THREADS / WIDTH * pitch + copy * THREADS % WIDTH;
      if constexpr (ASYNCHRONOUS) copy_async(stage + copy * THREADS + threadIdx.x, source);
      else in_flight[copy] = *source;
    }
    next += RUNS * pitch;
  }

  METHOD void land(uint4* stage) {
#pragma unroll
    for (u32 copy = 0; copy < COPIES; copy++) stage[copy * THREADS + threadIdx.x] = in_flight[copy];
  }
};

// A `Math` has the tile's HEIGHT and WIDTH, its THREADS, and the STEPS in a stage. A stage holds RUNS runs of each
// operand, in which every row has ROW_BYTES. It can `load` a step into a set of registers, `multiply`, and `store`.
template <typename Math>
INLINE void run_gemm(GEMM_ARGUMENTS) {
  constexpr u32 BYTES = Math::ROW_BYTES;
  Place corner = tile_corner<Math::HEIGHT, Math::WIDTH>(problem, blockIdx.x);
  Feed<Math::THREADS, Math::RUNS, Math::HEIGHT * BYTES / 16> rows(a + corner.row * BYTES / 16, problem.m * BYTES / 16);
  Feed<Math::THREADS, Math::RUNS, Math::WIDTH * BYTES / 16> columns(b + corner.column * BYTES / 16, problem.n * BYTES / 16);
  constexpr u32 B_OFFSET = rows.VECTORS, STAGE = B_OFFSET + columns.VECTORS;
  u32 reading = 0, writing = 0;

  auto start = [&](u32 stage) {
    if (stage < problem.stages) {
      rows.start(shared + writing);
      columns.start(shared + writing + B_OFFSET);
    }
    if constexpr (ASYNCHRONOUS) commit_copies();
  };
  auto await = [&] {
    if constexpr (ASYNCHRONOUS) {
      await_copies<STAGES - 2>();
    } else {
      rows.land(shared + writing);
      columns.land(shared + writing + B_OFFSET);
    }
    __syncthreads();
  };

#pragma unroll
  for (u32 stage = 0; stage < STAGES - 1; stage++) {
    writing = stage * STAGE;
    start(stage);
  }
  await();
  writing += STAGE;

  Math math;
  math.load(0, shared, shared + B_OFFSET, 0);
#pragma unroll 1
  for (u32 stage = 0; stage < problem.stages; stage++) {
    start(stage + STAGES - 1);
#pragma unroll
    for (u32 step = 0; step < Math::STEPS; step++) {
      // The barrier comes before a stage's last step, whose arithmetic then hides the wait for the next stage's first.
      if (step == Math::STEPS - 1) {
        await();
        writing = reading;
        reading = reading == (STAGES - 1) * STAGE ? 0 : reading + STAGE;
      }
      math.load(~step & 1, shared + reading, shared + reading + B_OFFSET, (step + 1) % Math::STEPS);
      math.multiply(step & 1, step);
    }
  }
  math.store(c, problem, corner);
}

template <typename Math>
constexpr u32 shared_bytes_of() {
  return STAGES * Math::RUNS * (Math::HEIGHT + Math::WIDTH) * Math::ROW_BYTES;
}

#define GEMM_KERNEL(name, blocks_per_sm, ...)                                          \
  constexpr u32 name##_shared_bytes = shared_bytes_of<__VA_ARGS__>();                    \
  KERNEL __launch_bounds__(__VA_ARGS__::THREADS, blocks_per_sm) name(GEMM_ARGUMENTS) { \
    run_gemm<__VA_ARGS__>(a, b, c, problem);                                             \
  }

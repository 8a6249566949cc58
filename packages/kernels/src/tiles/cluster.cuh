// Two blocks on Hopper that share their loads. In each, a producer thread keeps the TMA filling a ring of stages, while
// two warpgroups of consumers work on them.
#pragma once
#include "hopper.cuh"

constexpr u32 CONSUMER_THREADS = 256;
// A panel is 128 rows of 128 swizzled bytes.
constexpr u32 PANEL_BYTES = 128 * 128;

INLINE u32 cluster_rank() { return blockIdx.x % 2; }

// A position in the ring. A stage is `full` when its bytes have come, and `free` when both blocks are done with it.
template <u32 STAGES_, u32 PANELS>
struct StageRing {
  static constexpr u32 STAGES = STAGES_, STAGE_BYTES = PANELS * PANEL_BYTES;
  // The stages, room to align them, and their barriers.
  static constexpr u32 SHARED_BYTES = STAGES * STAGE_BYTES + 1024 + 16 * STAGES;

  u32 start = (shared_address(shared) + 1023) & ~1023u;
  u32 slot = 0, parity = 0;

  METHOD u32 stage() { return start + slot * STAGE_BYTES; }
  METHOD const uint4* vectors() { return (const uint4*)__cvta_shared_to_generic(stage()); }
  METHOD u32 full() { return start + STAGES * STAGE_BYTES + 16 * slot; }
  METHOD u32 free() { return full() + 8; }

  METHOD void advance() {
    slot = (slot + 1) % STAGES;
    parity ^= slot == 0;
  }

  METHOD void begin_filling() {
    await_phase(free(), parity ^ 1);
    arrive_expecting(full(), STAGE_BYTES);
  }

  METHOD void await_full() { await_phase(full(), parity); }
};

// Tells both blocks that this warp is done with a stage.
INLINE void release(u32 free) {
  if (threadIdx.x % 32 < 2) arrive_at_block(free, threadIdx.x % 32);
}

// With a whole warpgroup for the producer, the consumers take over its registers, and have 240 each in place of 168.
constexpr u32 LEAN_THREADS = CONSUMER_THREADS + 32, ROOMY_THREADS = CONSUMER_THREADS + 128;

template <typename Ring, u32 THREADS, typename Produce, typename Consume>
INLINE void run_cluster(Produce produce, Consume consume) {
  if (threadIdx.x < Ring::STAGES) {
    Ring ring;
    ring.slot = threadIdx.x;
    init_barrier(ring.full(), 1);
    init_barrier(ring.free(), 2 * CONSUMER_THREADS / 32);
  }
  sync_cluster();
  Ring ring;
  // Read from one lane, so that the compiler knows it to be the same in all.
  u32 warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  if (warp < CONSUMER_THREADS / 32) {
    if constexpr (THREADS == ROOMY_THREADS) asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    consume(ring, warp);
  } else {
    if constexpr (THREADS == ROOMY_THREADS) asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    if (threadIdx.x == CONSUMER_THREADS) produce(ring);
  }
  // A block's shared memory must outlast its partner's last arrival there.
  __syncwarp();
  sync_cluster();
}

// Runs a group's threads on one CPU thread. Those that wait for each other take turns as coroutines.
#pragma once
#include <ucontext.h>

#include <functional>
#include <vector>

struct Dimension {
  unsigned x;
};
inline Dimension threadIdx, blockIdx, blockDim, gridDim;

namespace threads {

constexpr size_t STACK_BYTES = 1 << 16;

inline ucontext_t scheduler, contexts[1024];
inline std::function<void()> body;
inline unsigned finished;

// Every thread of our kernels passes the same barriers, so giving each of the others a turn is one.
inline void barrier() { swapcontext(&contexts[threadIdx.x], &scheduler); }

inline void run_group_in_turns() {
  static std::vector<char> stacks(1024 * STACK_BYTES);
  for (unsigned thread = 0; thread < blockDim.x; thread++) {
    getcontext(&contexts[thread]);
    contexts[thread].uc_stack = {&stacks[thread * STACK_BYTES], 0, STACK_BYTES};
    contexts[thread].uc_link = &scheduler;
    makecontext(&contexts[thread], [] { body(), finished++; }, 0);
  }
  for (finished = 0; finished < blockDim.x;) {
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) swapcontext(&scheduler, &contexts[threadIdx.x]);
  }
}

inline void run_grid(bool has_barriers) {
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
    if (has_barriers) run_group_in_turns();
    else for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) body();
  }
}

}

// Runs a block's threads on one CPU thread. Those that wait for each other take turns as coroutines.
#pragma once
#include <ucontext.h>

#include <functional>
#include <vector>

struct Dimension {
  unsigned x;
};
inline Dimension threadIdx, blockIdx, blockDim, gridDim;

namespace threads {

constexpr size_t STACK_BYTES = 1 << 16, MOST = 1024;

// Where a coroutine goes on. The compiler's own jumps make no system call, which swapcontext does each time.
using Mark = void* [5];

inline Mark scheduler, marks[MOST];
inline std::function<void()> body;
inline unsigned started, finished;

[[gnu::noinline]] inline void jump(Mark& to) { __builtin_longjmp(to, 1); }

[[gnu::noinline]] inline void pass(Mark& from, Mark& to) {
  if (__builtin_setjmp(from) == 0) jump(to);
}

// Every thread of our kernels passes the same barriers, so giving each of the others a turn is one.
inline void barrier() { pass(marks[threadIdx.x], scheduler); }

// A coroutine is started once, and then runs one body after another.
[[gnu::noinline]] inline void start_coroutine() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {new char[STACK_BYTES], 0, STACK_BYTES};
  makecontext(&context, [] { while (true) barrier(), body(), finished++; }, 0);
  if (__builtin_setjmp(scheduler) == 0) setcontext(&context);
}

inline void run_block_in_turns() {
  for (; started < blockDim.x; started++) threadIdx.x = started, start_coroutine();
  for (finished = 0; finished < blockDim.x;) {
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) pass(scheduler, marks[threadIdx.x]);
  }
}

inline void run_grid(bool has_barriers) {
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
    if (has_barriers) run_block_in_turns();
    else for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) body();
  }
}

}

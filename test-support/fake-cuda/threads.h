// Runs a block's threads on one CPU thread. Those that wait for each other take turns as coroutines.
#pragma once
#include <ucontext.h>

#include <algorithm>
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
inline unsigned started, finished, waiting;
inline enum State { RUNNING, WAITING, FINISHED } states[MOST];

[[gnu::noinline]] inline void jump(Mark& to) { __builtin_longjmp(to, 1); }

[[gnu::noinline]] inline void pass(Mark& from, Mark& to) {
  if (__builtin_setjmp(from) == 0) jump(to);
}

// Among threads that pass the same barriers, as a warp's do, giving each of the others a turn is one.
inline void barrier() { pass(marks[threadIdx.x], scheduler); }

inline void sync_block() { states[threadIdx.x] = WAITING, waiting++, barrier(); }

// A coroutine is started once, and then runs one body after another.
[[gnu::noinline]] inline void start_coroutine() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {new char[STACK_BYTES], 0, STACK_BYTES};
  makecontext(&context, [] { while (true) barrier(), body(), states[threadIdx.x] = FINISHED, finished++; }, 0);
  if (__builtin_setjmp(scheduler) == 0) setcontext(&context);
}

inline void run_block_in_turns() {
  for (; started < blockDim.x; started++) threadIdx.x = started, start_coroutine();
  std::fill_n(states, blockDim.x, RUNNING);
  for (finished = 0; finished < blockDim.x;) {
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
      if (states[threadIdx.x] == RUNNING) pass(scheduler, marks[threadIdx.x]);
    }
    if (waiting + finished == blockDim.x) std::replace(states, states + blockDim.x, WAITING, RUNNING), waiting = 0;
  }
}

inline void run_grid(bool has_barriers) {
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
    if (has_barriers) run_block_in_turns();
    else for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) body();
  }
}

}

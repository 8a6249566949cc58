// Enough of CUDA C++ to build kernels as WebAssembly. pool.ts shares a launch's blocks among the host's threads.
#pragma once
#include <wasm_simd128.h>

#define __global__
#define __device__
#define __shared__
#define __launch_bounds__(...)
#define __forceinline__ inline
// A block's threads run one after another from the last, which serves a sum in which each waits only for later ones.
#define __syncthreads()

// Each of the host's threads has an instance of the module, and so globals of its own.
#define PER_THREAD inline __attribute__((address_space(1)))
PER_THREAD unsigned this_thread, this_block, block_threads, block_count, scratch_address;

struct Dimension {
  unsigned x;
};
#define threadIdx Dimension{this_thread}
#define blockIdx Dimension{this_block}
#define blockDim Dimension{block_threads}
#define gridDim Dimension{block_count}

#define VECTOR(name, Part) \
  struct alignas(16) name { Part x, y, z, w; }; \
  inline name make_##name(Part x, Part y, Part z, Part w) { return {x, y, z, w}; }
VECTOR(uint4, unsigned)
VECTOR(float4, float)
struct uint2 {
  unsigned x, y;
};
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }

constexpr unsigned SCRATCH_BYTES = 1 << 20;
inline uint4 (*scratch())[] { return (uint4(*)[])scratch_address; }
#define shared (*scratch())

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline int __clz(unsigned value) { return value ? __builtin_clz(value) : 32; }
inline unsigned min(unsigned left, unsigned right) { return left < right ? left : right; }
inline float fmaf(float a, float b, float c) { return a * b + c; }
inline float fmaxf(float left, float right) { return left > right || right != right ? left : right; }
inline float fminf(float left, float right) { return left < right || right != right ? left : right; }
inline float sqrtf(float value) { return __builtin_sqrtf(value); }
__attribute__((import_module("Math"), import_name("log"))) float logf(float);

// Good to the last place or two, and 0 where the result would not be normal.
inline float expf(float value) {
  float whole = __builtin_rintf(value * 1.44269504f), rest = value - whole * 0.693359375f + whole * 2.12194440e-4f, sum = 1;
  for (int term = 7; term > 0; term--) sum = 1 + sum * rest * (1.0f / term);
  return whole < -126 ? 0 : sum * __uint_as_float((int(whole) + 127) << 23);
}

template <typename Word, typename Value>
Word atomicAdd(Word* target, Value value) { return __atomic_fetch_add(target, value, __ATOMIC_RELAXED); }
template <typename Word, typename Value>
void atomicOr(Word* target, Value value) { __atomic_fetch_or(target, value, __ATOMIC_RELAXED); }
template <typename Word>
void atomicMax(Word* target, Word value) { __atomic_fetch_max(target, value, __ATOMIC_RELAXED); }

// 128 bits of one type.
template <typename Part>
using Vector __attribute__((vector_size(16), aligned(4), may_alias)) = Part;

// V8 makes a constant vector anew in each turn of a loop, but keeps one that it has loaded in a register.
template <typename Value>
Value in_register(Value value) {
  volatile Value stored = value;
  return stored;
}

inline Vector<float> multiply_add(Vector<float> a, Vector<float> b, Vector<float> c) { return __builtin_wasm_relaxed_madd_f32x4(a, b, c); }
inline Vector<double> multiply_add(Vector<double> a, Vector<double> b, Vector<double> c) { return __builtin_wasm_relaxed_madd_f64x2(a, b, c); }
inline Vector<int> multiply_add(Vector<int> a, Vector<int> b, Vector<int> c) { return a * b + c; }

template <typename Value>
Value next_argument(const char*& cursor) {
  cursor += sizeof(Value);
  return *(const Value*)(cursor - sizeof(Value));
}

template <auto KERNEL_FUNCTION, typename... Arguments>
void run_blocks(void (*)(Arguments...), unsigned first, unsigned last, unsigned threads, const char* cursor) {
  struct Launch {
    Launch(unsigned first, unsigned last, unsigned threads, Arguments... arguments) {
      for (unsigned block = first; block < last; block++) {
        this_block = block;
        for (unsigned thread = threads; thread-- > 0;) {
          this_thread = thread;
          [[clang::always_inline]] KERNEL_FUNCTION(arguments...);
        }
      }
    }
  };
  // Braces take the arguments in order.
  Launch{first, last, threads, next_argument<Arguments>(cursor)...};
}

#define EXPORT(name, function, calls)                                                                          \
  __attribute__((export_name(#name))) void launch_##name(unsigned first, unsigned last, unsigned blocks,       \
                                                         unsigned threads, const char* arguments, unsigned own) { \
    block_count = blocks, block_threads = threads, scratch_address = own;                                      \
    run_blocks<function>(function, first, last, calls, arguments);                                             \
  }

// A kernel as CUDA has it, which is called for each thread.
#define EXPORT_CUDA(name) EXPORT(name, name, threads)
// A kernel that is written for vectors, and does a whole block's work in one call.
#define EXPORT_VECTORS(name) EXPORT(name, name##_in_vectors, 1)

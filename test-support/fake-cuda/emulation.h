// Enough of CUDA C++ for the host compiler to build the product's own kernels.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <tuple>

#include "threads.h"

#define __global__
#define __device__
#define __shared__
#define __launch_bounds__(...)
#define __syncthreads threads::sync_block
#define __syncwarp threads::barrier
#define __forceinline__ inline

struct uint4 {
  unsigned x, y, z, w;
};
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

struct uint2 {
  unsigned x, y;
};
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }

struct float4 {
  float x, y, z, w;
};
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

struct float2 {
  float x, y;
};

struct double2 {
  double x, y;
};
inline double2 make_double2(double x, double y) { return {x, y}; }

using std::fma;
using std::max;
using std::min;

template <typename To, typename From>
To reinterpret(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
inline float __uint_as_float(unsigned bits) { return reinterpret<float>(bits); }
inline unsigned __float_as_uint(float value) { return reinterpret<unsigned>(value); }
inline double __longlong_as_double(long long bits) { return reinterpret<double>(bits); }
inline long long __double_as_longlong(double value) { return reinterpret<long long>(value); }
inline int __clz(unsigned value) { return value ? __builtin_clz(value) : 32; }
inline unsigned atomicAdd(unsigned* target, unsigned value) { return (*target += value) - value; }
inline void atomicAdd(unsigned long long* target, unsigned long long value) { *target += value; }
inline uint4 __ldg(const uint4* vector) { return *vector; }
inline uint4 __ldcg(const uint4* vector) { return *vector; }
inline float inverse_root(float value) { return 1 / sqrtf(value); }
inline void atomicOr(unsigned* target, unsigned value) { *target |= value; }
template <typename Word>
void atomicMax(Word* target, Word value) { *target = std::max(*target, value); }

// Gives every lane's `value` to each lane of the warp. A lane is never more than one exchange ahead of another.
template <typename Value>
const Value* exchange(Value value) {
  static Value offered[2][1024];
  static unsigned turns[1024];
  Value* all = offered[turns[threadIdx.x]++ % 2];
  all[threadIdx.x] = value;
  threads::barrier();
  return all + threadIdx.x / 32 * 32;
}

template <typename Value>
Value __shfl_sync(unsigned, Value value, unsigned lane) { return exchange(value)[lane]; }
inline float __shfl_xor_sync(unsigned, float value, unsigned apart) { return exchange(value)[threadIdx.x % 32 ^ apart]; }

// Runs a grid. False if the packed arguments are not the size that the kernel takes.
using Launcher = std::function<bool(const char* arguments, size_t bytes, bool has_barriers)>;

template <typename Value>
Value take(const char*& cursor) {
  Value value;
  memcpy(&value, cursor, sizeof value);
  cursor += sizeof value;
  return value;
}

template <typename... Arguments>
Launcher launcher(void (*kernel)(Arguments...)) {
  return [kernel](const char* cursor, size_t bytes, bool has_barriers) {
    if (bytes != (sizeof(Arguments) + ...)) return false;
    std::tuple<Arguments...> arguments{take<Arguments>(cursor)...};
    threads::body = [&] { std::apply(kernel, arguments); };
    threads::run_grid(has_barriers);
    return true;
  };
}

inline std::map<std::string, Launcher> kernels;

// For a kernel that has no CUDA source. Empty if it has an instruction that ptx.cpp does not know.
Launcher interpreter(const std::string& ptx);

#define REGISTER(name) static bool name##_registered = (kernels[#name] = launcher(name), true);

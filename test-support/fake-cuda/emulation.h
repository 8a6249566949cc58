// Enough of CUDA C++ for the host compiler to build the product's own kernels and run them a thread at a time.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <tuple>

#define __global__
#define __device__
#define __forceinline__ inline

struct Dimension {
  unsigned x;
};
inline Dimension threadIdx, blockIdx, blockDim, gridDim;

struct uint4 {
  unsigned x, y, z, w;
};
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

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
inline void atomicMax(unsigned* target, unsigned value) { *target = std::max(*target, value); }

// Runs a grid. False if the packed arguments are not the size that the kernel takes.
using Launcher = std::function<bool(const char* arguments, size_t bytes)>;

template <typename Value>
Value take(const char*& cursor) {
  Value value;
  memcpy(&value, cursor, sizeof value);
  cursor += sizeof value;
  return value;
}

template <typename... Arguments>
Launcher launcher(void (*kernel)(Arguments...)) {
  return [kernel](const char* cursor, size_t bytes) {
    if (bytes != (sizeof(Arguments) + ...)) return false;
    std::tuple<Arguments...> arguments{take<Arguments>(cursor)...};
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
      for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) std::apply(kernel, arguments);
    }
    return true;
  };
}

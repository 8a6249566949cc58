// A stand-in for libcublasLt.so.12: a plain column-major matrix product that shares no code with the product.
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "faults.h"

enum Type { F32 = 0, F64 = 1, F16 = 2, I8 = 3, I32 = 10, BF16 = 14, E4M3 = 28 };

struct Layout {
  int type;
  uint64_t rows, columns;
  int64_t pitch;
  int64_t count = 1, spacing = 0;
};

struct Descriptor {
  int attributes[64];
};

static double small_float(unsigned stored, int exponent_bits, int mantissa_bits) {
  int exponent = stored >> mantissa_bits & ((1 << exponent_bits) - 1);
  double mantissa = (stored & ((1 << mantissa_bits) - 1)) + (exponent ? 1 << mantissa_bits : 0);
  double magnitude = ldexp(mantissa, (exponent ? exponent : 1) - ((1 << (exponent_bits - 1)) - 1) - mantissa_bits);
  return stored >> (exponent_bits + mantissa_bits) ? -magnitude : magnitude;
}

static double load(const void* matrix, int type, size_t index) {
  switch (type) {
    case F32: return ((const float*)matrix)[index];
    case F64: return ((const double*)matrix)[index];
    case F16: return small_float(((const uint16_t*)matrix)[index], 5, 10);
    case BF16: return small_float(((const uint16_t*)matrix)[index], 8, 7);
    case E4M3: return small_float(((const uint8_t*)matrix)[index], 4, 3);
    default: return ((const int8_t*)matrix)[index];
  }
}

static void store(void* matrix, int type, size_t index, double value) {
  float single = value;
  uint32_t bits;
  memcpy(&bits, &single, sizeof bits);
  if (type == F32) ((float*)matrix)[index] = single;
  if (type == F64) ((double*)matrix)[index] = value;
  if (type == I32) ((int32_t*)matrix)[index] = value;
  if (type == F16) ((_Float16*)matrix)[index] = single;
  if (type == BF16) ((uint16_t*)matrix)[index] = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// [lines][k], where `along_rows` says that K runs down the stored columns.
static std::vector<double> unpack(const void* matrix, Layout layout, bool along_rows) {
  std::vector<double> values(layout.rows * layout.columns);
  for (size_t column = 0; column < layout.columns; column++) {
    for (size_t row = 0; row < layout.rows; row++) {
      size_t place = along_rows ? column * layout.rows + row : row * layout.columns + column;
      values[place] = load(matrix, layout.type, column * layout.pitch + row);
    }
  }
  return values;
}

static void multiply(Descriptor descriptor, void* a, Layout a_layout, void* b, Layout b_layout, void* d, Layout d_layout) {
  std::vector<double> left = unpack(a, a_layout, descriptor.attributes[3]);
  std::vector<double> right = unpack(b, b_layout, !descriptor.attributes[4]);
  size_t k = left.size() / d_layout.rows;
  for (size_t column = 0; column < d_layout.columns; column++) {
    for (size_t row = 0; row < d_layout.rows; row++) {
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (size_t depth = 0; depth < k; depth++) sum += left[row * k + depth] * right[column * k + depth];
      store(d, d_layout.type, column * d_layout.pitch + row, sum);
    }
  }
  if (fake_fault("wrong-results")) ((uint8_t*)d)[8] ^= 1;
}

extern "C" {

size_t cublasLtGetVersion() { return 120405; }
int cublasLtCreate(void**) { return 0; }
int cublasLtMatmulPreferenceCreate(void**) { return 0; }
int cublasLtMatmulPreferenceSetAttribute(void*, int, void*, size_t) { return 0; }
int cublasLtMatmulDescCreate(Descriptor** descriptor, int, int) { return !(*descriptor = new Descriptor{}); }
int cublasLtMatmulDescDestroy(Descriptor* descriptor) { return delete descriptor, 0; }
int cublasLtMatrixLayoutDestroy(Layout* layout) { return delete layout, 0; }

int cublasLtMatmulDescSetAttribute(Descriptor* descriptor, int attribute, const void* value, size_t bytes) {
  memcpy(&descriptor->attributes[attribute], value, bytes);
  return 0;
}

int cublasLtMatrixLayoutCreate(Layout** layout, int type, uint64_t rows, uint64_t columns, int64_t pitch) {
  *layout = new Layout{type, rows, columns, pitch};
  return 0;
}

int cublasLtMatrixLayoutSetAttribute(Layout* layout, int attribute, const void* value, size_t bytes) {
  if (attribute == 5 && bytes == 4) return layout->count = *(const int32_t*)value, 0;
  if (attribute == 6 && bytes == 8) return layout->spacing = *(const int64_t*)value, 0;
  return 7;
}

int cublasLtMatmulAlgoGetHeuristic(void*, Descriptor*, Layout*, Layout*, Layout*, Layout*, void*, int, void*, int* count) {
  *count = 1;
  return 0;
}

int cublasLtMatmul(void*, Descriptor* descriptor, void*, void* a, Layout* a_layout, void* b, Layout* b_layout, void*,
                   void*, Layout*, void* d, Layout* d_layout, void*, void*, size_t, void* stream) {
  size_t k = a_layout->rows * a_layout->columns / d_layout->rows;
  if (b_layout->rows * b_layout->columns != k * d_layout->columns) return 7;
  if (d_layout->count > 1 && d_layout->type != F32 && d_layout->type != F16) return 15;
  for (int64_t index = 0; index < d_layout->count; index++) {
    auto nth = [&](void* matrices, Layout* layout) { return (char*)matrices + index * layout->spacing * (layout->type == F32 ? 4 : 2); };
    fake_enqueue(stream, std::bind(multiply, *descriptor, nth(a, a_layout), *a_layout, nth(b, b_layout), *b_layout,
                                   nth(d, d_layout), *d_layout));
  }
  return 0;
}
}

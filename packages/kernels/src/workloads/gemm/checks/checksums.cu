// targets: 60
// See checksum-kernels.ts. Sum is u32 in integer products and float in the others.
#include "../../../tiles/formats.cuh"
#include "../inputs.cuh"

INLINE float term(float value, float) { return value; }
INLINE u32 term(float value, u32) { return (int)value; }

INLINE float output_term(Format format, u64 stored, float) { return decode_float(format, stored); }

// An output that should be whole and is not spoils the sum, however small its fraction.
INLINE u32 output_term(Format format, u64 stored, u32) {
  if (format.exponent_bits == 0) return stored;
  int whole = fmaxf(fminf(decode_float(format, stored), 1e9f), -1e9f);
  bool is_whole = encode(format, whole, 0) == stored || stored == 1ull << (format.bits - 1);
  return is_whole ? whole : mix_bits(stored ^ stored >> 32) | 0x10000;
}

template <typename Sum>
INLINE void sum_input(Sum* totals, Inputs inputs, u32 thread) {
  bool is_b = thread >= inputs.k;
  u32 depth = is_b ? thread - inputs.k : thread;
  Sum sum = 0;
#pragma unroll 4
  for (u32 line = 0; line < (is_b ? inputs.n : inputs.m); line++) {
    sum += term(input_element(inputs, is_b, line, depth), sum);
  }
  totals[thread] = sum;
}

template <typename Sum>
INLINE void sum_row_or_column(const void* c, const Sum* totals, Sum* sums, Inputs inputs, Format format, u32 stride, u32 thread) {
  bool is_column = thread >= inputs.m;
  u32 line = is_column ? thread - inputs.m : thread;
  const Sum* weights = totals + (is_column ? 0 : inputs.k);
  Sum expected = 0, actual = 0;
#pragma unroll 4
  for (u32 depth = 0; depth < inputs.k; depth++) {
    expected += term(input_element(inputs, is_column, line, depth), expected) * weights[depth];
  }
#pragma unroll 4
  for (u32 along = 0; along < (is_column ? inputs.m : inputs.n); along++) {
    u32 index = is_column ? along * stride + line : line * stride + along;
    actual += output_term(format, load_output(format, c, index), actual);
  }
  sums[2 * thread] = expected;
  sums[2 * thread + 1] = actual;
}

// Naming the pattern as a constant takes its branches out of the loops.
INLINE Inputs with_pattern(Inputs inputs, Pattern pattern) {
  inputs.pattern = pattern;
  return inputs;
}

KERNEL sum_inputs(void* totals, Inputs inputs) {
  u32 thread = thread_index();
  if (thread >= 2 * inputs.k) return;
  if (inputs.pattern == INTEGERS) sum_input((u32*)totals, with_pattern(inputs, INTEGERS), thread);
  else sum_input((float*)totals, with_pattern(inputs, RANDOM), thread);
}

KERNEL sum_rows_and_columns(const void* c, const void* totals, void* sums, Inputs inputs, Format format, u32 stride) {
  u32 thread = thread_index();
  if (thread >= inputs.m + inputs.n) return;
  if (inputs.pattern == INTEGERS) {
    sum_row_or_column(c, (const u32*)totals, (u32*)sums, with_pattern(inputs, INTEGERS), format, stride, thread);
  } else {
    sum_row_or_column(c, (const float*)totals, (float*)sums, with_pattern(inputs, RANDOM), format, stride, thread);
  }
}

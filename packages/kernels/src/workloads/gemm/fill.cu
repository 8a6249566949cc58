// targets: 60
#include "formats.cuh"
#include "inputs.cuh"

// See fill.ts. Each thread packs 64 bits at a time; `inner` is padded so that those never span two lines.
KERNEL fill_operand(u64* matrix, Inputs inputs, Format format, u32 is_b, u32 k_inner, u32 outer, u32 inner) {
  u32 per_word = 64 / format.bits;
  u32 words_per_line = inner / per_word;
  for (u32 word = thread_index(); word < outer * words_per_line; word += thread_count()) {
    u32 slow = word / words_per_line;
    u32 first = word % words_per_line * per_word;
    u64 packed = 0;
    for (u32 part = 0; part < per_word; part++) {
      u32 line = k_inner ? slow : first + part;
      u32 depth = k_inner ? first + part : slow;
      if (line >= (is_b ? inputs.n : inputs.m) || depth >= inputs.k) continue;
      float value = input_element(inputs, is_b, line, depth);
      packed |= encode(format, value, input_tail(inputs, is_b, line, depth)) << (part * format.bits);
    }
    matrix[word] = packed;
  }
}

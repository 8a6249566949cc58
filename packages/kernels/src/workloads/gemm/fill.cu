// targets: 60
#include "../../tiles/formats.cuh"
#include "inputs.cuh"

// See fill.ts. Each thread packs 64 bits at a time; the padding sees to it that those lie in one run or hold whole runs.
KERNEL fill_operand(u64* matrix, Inputs inputs, Format format, u32 is_b, u32 rows, u32 depths, u32 run, u32 swizzled) {
  u32 per_word = 64 / format.bits;
  for (u32 word = thread_index(); word < rows * depths / per_word; word += thread_count()) {
    u32 row = word * per_word / run % rows;
    u32 run_start = word * per_word / run / rows * run;
    u32 in_run = (word * per_word % run) ^ (swizzled ? row % 8 * 2 * per_word : 0);
    u64 packed = 0;
    for (u32 part = 0; part < per_word; part++) {
      u32 depth = run_start + in_run;
      if (row < (is_b ? inputs.n : inputs.m) && depth < inputs.k) {
        float value = input_element(inputs, is_b, row, depth);
        packed |= encode(format, value, input_tail(inputs, is_b, row, depth)) << (part * format.bits);
      }
      if (++in_run == run) in_run = 0, row++;
    }
    matrix[word] = packed;
  }
}

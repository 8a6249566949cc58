// Rows of 128 bytes in shared memory. Vector v of row i lies at v ^ (i % 8), so eight rows' vectors fall in different banks.
#pragma once
#include "instructions.cuh"

// A warp takes 32 bytes of 16 rows: their first eight's first vector, the other eight's, then the same for the second.
INLINE void load_rows(u32 (&words)[4], const uint4* rows, u32 step) {
  u32 lane = threadIdx.x % 32;
  load_matrices(words, rows + lane % 16 * 8 + ((2 * step + lane / 16) ^ lane % 8));
}

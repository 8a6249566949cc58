// Training's kernels for tensor cores as Ampere has them, built for the CPU. Hopper's run only in the GPU suite.
#define __CUDA_ARCH__ 800
#include "instructions.h"
#include "numbers.h"

inline u32 shared_address(const void*) { return 0; }

inline void load_transposed_matrices(u32 (&words)[4], const uint4* row) {
  const uint4* rows = exchange(*row);
  for (u32 matrix = 0; matrix < 4; matrix++) {
    auto number = [&](u32 row) { return ((const unsigned short*)(rows + 8 * matrix + row))[threadIdx.x % 32 / 4]; };
    words[matrix] = number(threadIdx.x % 4 * 2) | (u32)number(threadIdx.x % 4 * 2 + 1) << 16;
  }
}

#include "../../packages/training/src/methods/tensor-cores/flash-attention.cu"
#include "../../packages/training/src/methods/tensor-cores/linear-mma.cu"

REGISTER(attend)
REGISTER(attend_back_queries)
REGISTER(attend_back_keys)
REGISTER(linear_mma_y)
REGISTER(linear_mma_x)
REGISTER(linear_mma_w)

// targets: 89
// version: 8.4
#include "mma.cuh"

GEMM_KERNEL(mma_fp8_128x128x128, 1, WarpProducts<E4M3, 128>)
GEMM_KERNEL(mma_fp8_128x128x256, 1, WarpProducts<E4M3, 256>)

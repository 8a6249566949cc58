// targets: 80 90
#include "mma.cuh"

GEMM_KERNEL(mma_fp64_128x16x128, 1, WarpProducts<F64, 128>)

// targets: 75 80 90
#include "mma.cuh"

GEMM_KERNEL(mma_int8_128x128x128, 1, WarpProducts<I8, 128>)
GEMM_KERNEL(mma_int4_128x256x128, 1, WarpProducts<I4, 128>)
GEMM_KERNEL(mma_int1_128x1024x128, 1, WarpProducts<B1, 128>)

#if __CUDA_ARCH__ >= 800
GEMM_KERNEL(mma_int8_128x128x256, 1, WarpProducts<I8, 256>)
GEMM_KERNEL(mma_int4_128x256x256, 1, WarpProducts<I4, 256>)
GEMM_KERNEL(mma_int1_128x1024x256, 1, WarpProducts<B1, 256>)
#endif

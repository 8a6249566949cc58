// targets: 75 80
#include "mma.cuh"

GEMM_KERNEL(mma_fp16_128x64x128, 1, WarpProducts<F16, 128>)

#if __CUDA_ARCH__ >= 800
GEMM_KERNEL(mma_fp16_128x64x256, 1, WarpProducts<F16, 256>)
GEMM_KERNEL(mma_bf16_128x64x128, 1, WarpProducts<BF16, 128>)
GEMM_KERNEL(mma_bf16_128x64x256, 1, WarpProducts<BF16, 256>)
GEMM_KERNEL(mma_tf32_128x32x128, 1, WarpProducts<TF32, 128>)
GEMM_KERNEL(mma_tf32_128x32x256, 1, WarpProducts<TF32, 256>)
#endif

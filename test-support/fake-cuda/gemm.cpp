// The product's GEMM kernels as Ampere has them, built for the CPU. Volta's and Hopper's run only in the GPU suite.
#define __CUDA_ARCH__ 800
#include "instructions.h"

#include "../../packages/kernels/src/workloads/gemm/multipliers/ptx/cores.cu"
#include "../../packages/kernels/src/workloads/gemm/multipliers/ptx/mma-double.cu"
#include "../../packages/kernels/src/workloads/gemm/multipliers/ptx/mma-float.cu"
#include "../../packages/kernels/src/workloads/gemm/multipliers/ptx/mma-integer.cu"

REGISTER(cores_fp32_128x128)
REGISTER(cores_fp32_128x256)
REGISTER(cores_fp32_64x256)
REGISTER(cores_fp64_128x128)
REGISTER(cores_fp16_128x128)
REGISTER(cores_int8_128x128)
REGISTER(mma_fp64_128x128)
REGISTER(mma_tf32_128x128)
REGISTER(mma_tf32_128x256)
REGISTER(mma_fp16_128x128)
REGISTER(mma_fp16_128x256)
REGISTER(mma_bf16_128x128)
REGISTER(mma_bf16_128x256)
REGISTER(mma_int8_128x128)
REGISTER(mma_int8_128x256)
REGISTER(mma_int4_128x128)
REGISTER(mma_int4_128x256)
REGISTER(mma_int1_128x128)
REGISTER(mma_int1_128x256)

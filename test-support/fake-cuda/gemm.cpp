// The product's GEMM and attention kernels as Ampere and Ada have them, built for the CPU. Volta's and Hopper's run only in the GPU suite.
#define __CUDA_ARCH__ 800
#include "instructions.h"

#include "../../packages/kernels/src/workloads/attention/attention-mma.cu"
#include "../../packages/kernels/src/workloads/gemm/kernels/ptx/cores.cu"
#include "../../packages/kernels/src/workloads/gemm/kernels/ptx/mma-double.cu"
#include "../../packages/kernels/src/workloads/gemm/kernels/ptx/mma-float.cu"
#include "../../packages/kernels/src/workloads/gemm/kernels/ptx/mma-fp8.cu"
#include "../../packages/kernels/src/workloads/gemm/kernels/ptx/mma-integer.cu"

REGISTER(attention_mma)
REGISTER(cores_fp32_128x8x128)
REGISTER(cores_fp32_128x16x128)
REGISTER(cores_fp64_128x8x128)
REGISTER(cores_fp16_128x32x128)
REGISTER(cores_int8_128x32x128)
REGISTER(mma_fp64_128x16x128)
REGISTER(mma_tf32_128x32x128)
REGISTER(mma_tf32_128x32x256)
REGISTER(mma_fp16_128x64x128)
REGISTER(mma_fp16_128x64x256)
REGISTER(mma_bf16_128x64x128)
REGISTER(mma_bf16_128x64x256)
REGISTER(mma_fp8_128x128x128)
REGISTER(mma_fp8_128x128x256)
REGISTER(mma_int8_128x128x128)
REGISTER(mma_int8_128x128x256)
REGISTER(mma_int4_128x256x128)
REGISTER(mma_int4_128x256x256)
REGISTER(mma_int1_128x1024x128)
REGISTER(mma_int1_128x1024x256)

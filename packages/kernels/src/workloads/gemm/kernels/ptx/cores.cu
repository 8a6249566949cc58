// targets: 60 61 80
// GEMM on the ordinary cores. Operands are stored [k][rows] in cells, so each step is the outer product of a few
// vectors of A and a few of B, summed in registers. A cell is one number, or as many along K as fill 32 bits.
#include "../../../../tiles/outer-products.cuh"
#include "pipeline.cuh"

struct ByteSum {
  using Cell = u32;
  u32 total = 0;
  METHOD void add(Cell a, Cell b, bool, bool) { total = dot_four_bytes(a, b, total); }
};

// FP16 accumulators lose too much over a long K, so each stage's are moved into FP32.
struct HalfSum {
  using Cell = u32;
  float total = 0;
  u32 pair;
  METHOD void add(Cell a, Cell b, bool first_of_stage, bool last_of_stage) {
    pair = fma_f16_pair(a, b, first_of_stage ? 0 : pair);
    if (last_of_stage) total += from_f16(pair) + from_f16(pair >> 16);
  }
};

GEMM_KERNEL(cores_fp32_128x8x128, 2, OuterProducts<FloatSum<float>, 128, 128, 8, 8, 8, 8>)
GEMM_KERNEL(cores_fp64_128x8x128, 1, OuterProducts<FloatSum<double>, 128, 128, 8, 8, 8, 8>)

#if __CUDA_ARCH__ >= 800 || !defined(__CUDACC__)
GEMM_KERNEL(cores_fp32_128x16x128, 2, OuterProducts<FloatSum<float>, 128, 128, 16, 8, 8, 8>)
#endif
#if __CUDA_ARCH__ < 800 || !defined(__CUDACC__)
GEMM_KERNEL(cores_fp16_128x32x128, 1, OuterProducts<HalfSum, 128, 128, 16, 8, 8, 8>)
#endif
#if __CUDA_ARCH__ == 610 || !defined(__CUDACC__)
GEMM_KERNEL(cores_int8_128x32x128, 2, OuterProducts<ByteSum, 128, 128, 8, 8, 8, 8>)
#endif

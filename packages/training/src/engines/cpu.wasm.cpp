// The CPU's kernels for training: the CUDA sources in FP32, and what turns a convolution into a matrix product.
#include "../../../kernels/src/backends/cpu/grid.h"

// The kernels in FP16 are compiled, and then dropped.
float widen_half(unsigned bits);
unsigned narrow_to_half(float value);

#include "../kernels/training.cu"
#include "../parallel/parallel.cu"

using namespace singles;

namespace {

using Floats = Vector<float>;

struct Patches {
  u32 quads, height, width, out_height, out_width, kernel_height, kernel_width, stride, padding_down, padding_along;
};

// A block takes one row of the output, and writes each of its pixels' patches as a row of the matrix.
void unfold_in_vectors(const Floats* x, Floats* matrix, Patches p) {
  u32 image = blockIdx.x / p.out_height, top = blockIdx.x % p.out_height * p.stride - p.padding_down;
  Floats* target = matrix + blockIdx.x * p.out_width * p.kernel_height * p.kernel_width * p.quads;
  for (u32 pixel = 0; pixel < p.out_width; pixel++) {
    for (u32 row = top; row != top + p.kernel_height; row++) {
      for (u32 along = 0; along < p.kernel_width; along++, target += p.quads) {
        u32 column = pixel * p.stride + along - p.padding_along;
        const Floats* source = x + ((image * p.height + row) * p.width + column) * p.quads;
        bool is_inside = row < p.height && column < p.width;
        for (u32 quad = 0; quad < p.quads; quad++) target[quad] = is_inside ? source[quad] : Floats{};
      }
    }
  }
}

// A block takes one row of the input, and sums for each of its pixels the patches that it is part of.
void fold_in_vectors(const Floats* matrix, Floats* x, Patches p) {
  u32 image = blockIdx.x / p.height, row = blockIdx.x % p.height + p.padding_down;
  Floats* pixels = x + blockIdx.x * p.width * p.quads;
  for (u32 quad = 0; quad < p.width * p.quads; quad++) pixels[quad] = Floats{};
  for (u32 down = row % p.stride; down < p.kernel_height && down <= row; down += p.stride) {
    u32 out_row = (row - down) / p.stride;
    for (u32 pixel = 0; out_row < p.out_height && pixel < p.out_width; pixel++) {
      u32 patch = (image * p.out_height + out_row) * p.out_width + pixel;
      for (u32 along = 0; along < p.kernel_width; along++) {
        u32 column = pixel * p.stride + along - p.padding_along;
        const Floats* source = matrix + ((patch * p.kernel_height + down) * p.kernel_width + along) * p.quads;
        for (u32 quad = 0; column < p.width && quad < p.quads; quad++) pixels[column * p.quads + quad] += source[quad];
      }
    }
  }
}

}

EXPORT_VECTORS(unfold)
EXPORT_VECTORS(fold)
EXPORT_CUDA(finish_moments)
EXPORT_CUDA(finish_gradients)
EXPORT_CUDA(sum_moments_f32)
EXPORT_CUDA(apply_moments_f32)
EXPORT_CUDA(sum_gradients_f32)
EXPORT_CUDA(merge_gradients_f32)
EXPORT_CUDA(apply_gradients_f32)
EXPORT_CUDA(add_bias_f32)
EXPORT_CUDA(sum_bias_f32)
EXPORT_CUDA(max_pool_f32)
EXPORT_CUDA(max_pool_back_f32)
EXPORT_CUDA(average_pool_f32)
EXPORT_CUDA(average_pool_back_f32)
EXPORT_CUDA(fill_tensor_f32)
EXPORT_CUDA(copy_columns_f32)
EXPORT_CUDA(add_tensors_f32)
EXPORT_CUDA(drop_out_f32)
EXPORT_CUDA(cross_entropy_f32)
EXPORT_CUDA(update_f32)
EXPORT_CUDA(pack_f32)
EXPORT_CUDA(unpack_f32)

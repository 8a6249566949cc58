// The product's training kernels, built for the CPU.
#include "numbers.h"

#include "../../packages/training/src/methods/implicit/implicit.cu"
#include "../../packages/training/src/kernels/training.cu"
#include "../../packages/training/src/kernels/training-bf16.cu"
#include "../../packages/training/src/kernels/transformer.cu"
#include "../../packages/training/src/parallel/parallel.cu"
#include "../../packages/training/src/methods/winograd.cu"

using namespace singles;
using namespace halves;
using namespace brain_floats;

#define REGISTER_BOTH(name) REGISTER(name##_f32) REGISTER(name##_f16)
#define REGISTER_ALL(name) REGISTER_BOTH(name) REGISTER(name##_bf16)

REGISTER(finish_moments)
REGISTER(finish_gradients)
REGISTER_ALL(sum_moments)
REGISTER_ALL(apply_moments)
REGISTER_ALL(sum_gradients)
REGISTER_ALL(merge_gradients)
REGISTER_ALL(apply_gradients)
REGISTER_ALL(add_bias)
REGISTER_ALL(sum_bias)
REGISTER_ALL(max_pool)
REGISTER_ALL(max_pool_back)
REGISTER_ALL(average_pool)
REGISTER_ALL(average_pool_back)
REGISTER_ALL(fill_tensor)
REGISTER_ALL(copy_columns)
REGISTER_ALL(add_tensors)
REGISTER_ALL(drop_out)
REGISTER_ALL(cross_entropy)
REGISTER_ALL(update)
REGISTER_ALL(pack)
REGISTER_ALL(unpack)
REGISTER(spread_3)
REGISTER(spread_4)
REGISTER(spread_6)
REGISTER(gather_3)
REGISTER(gather_4)
REGISTER_ALL(add_splits)

REGISTER(tokenize)
REGISTER(embed)
REGISTER(link_tokens)
REGISTER(clip)
REGISTER(adam)
REGISTER_ALL(embed_back)
REGISTER_ALL(layer_norm)
REGISTER_ALL(layer_norm_back)
REGISTER_ALL(sum_columns)
REGISTER_ALL(shift_columns)
REGISTER_ALL(activate)
REGISTER_ALL(activate_back)
REGISTER_ALL(token_loss)
REGISTER_ALL(sum_squares)
REGISTER_ALL(adam_and_copy)
REGISTER_BOTH(split_heads)
REGISTER_BOTH(merge_heads)
REGISTER_BOTH(softmax)
REGISTER_BOTH(softmax_back)

#define REGISTER_PASS(name) REGISTER(convolve_##name##_128x64) REGISTER(convolve_##name##_64x64) REGISTER(convolve_##name##_32x32)
REGISTER_PASS(y)
REGISTER_PASS(w)
REGISTER_PASS(x)
REGISTER_PASS(strided_x)

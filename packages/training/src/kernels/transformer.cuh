// A transformer's kernels but for its products, for one type of Quad. transformer.ts and optimizer.ts have them in WGSL.

KERNEL NAMED(embed_back)(IN(Quad) tied, IN(float4) dx, IN(u32) links, OUT(Quad) gradient, u32 count, u32 quads, u32 words) {
  EACH_QUAD {
    float4 sum = widen(tied[index]);
    for (u32 row = links[index / quads]; row != ~0u; row = links[words + row]) sum = sum + dx[row * quads + index % quads];
    store(gradient[index], sum);
  }
}

KERNEL __launch_bounds__(NORM_THREADS)
    NAMED(layer_norm)(IN(float4) x, IN(Quad) branch, IN(float4) bias, IN(float4) affine, OUT(float4) sum, OUT(Quad) y,
                      OUT(float4) moments, u32 rows, u32 quads, u32 adds, float epsilon) {
  Reduction reduction;
  u32 quad = threadIdx.x;
  EACH_ROW {
    u32 index = row * quads + quad;
    float4 value = {};
    if (quad < quads) sum[index] = value = adds ? x[index] + widen(branch[index]) + bias[quad] : x[index];
    float sums[] = {total(value), total(value * value)};
    reduction.sums(sums);
    float share = 0.25f / quads, mean = sums[0] * share;
    float scale = 1 / sqrtf(fmaxf(0, sums[1] * share - mean * mean) + epsilon);
    if (quad < quads) store(y[index], scale_and_shift((value - splat(mean)) * scale, affine[quad], affine[quads + quad]));
    if (quad == 0) moments[row] = make_float4(mean, scale, 0, 0);
  }
}

// A row of `partials` has this block's share of three gradients: gamma's, beta's and the branch's bias's.
KERNEL __launch_bounds__(NORM_THREADS, NORM_BLOCKS_PER_SM)
    NAMED(layer_norm_back)(IN(float4) sum, IN(float4) moments, IN(float4) affine, IN(Quad) dy, IN(float4) above,
                           OUT(float4) dx, OUT(Quad) d_branch, OUT(float4) partials, u32 rows, u32 quads, u32 adds) {
  Reduction reduction;
  u32 quad = min(threadIdx.x, quads - 1);
  bool is_inside = threadIdx.x < quads;
  float4 gamma = is_inside ? affine[quad] : float4{}, gradients[3] = {};
  float share = 0.25f / quads;
  EACH_ROW {
    u32 index = row * quads + quad;
    float4 moment = moments[row], given = widen(dy[index]), result = adds ? above[index] : float4{};
    float4 standard = (sum[index] - splat(moment.x)) * moment.y, scaled = given * gamma;
    float sums[] = {total(scaled), total(scaled * standard)};
    gradients[0] = gradients[0] + given * standard, gradients[1] = gradients[1] + given;
    reduction.sums(sums);
    result = result + (scaled - splat(sums[0] * share) - standard * (sums[1] * share)) * moment.y;
    gradients[2] = gradients[2] + result;
    if (is_inside) dx[index] = result, store(d_branch[index], result);
  }
#pragma unroll
  for (u32 which = 0; which < 3; which++) {
    if (is_inside) partials[(3 * blockIdx.x + which) * quads + quad] = gradients[which];
  }
}

// Row i of `y` gets the sums of the i-th `span` rows of `x`, over `quads` of its columns from `first` on.
KERNEL NAMED(sum_columns)(IN(Quad) x, OUT(float4) y, u32 rows, u32 pitch, u32 first, u32 quads, u32 span) {
  u32 across = quads / SUM_QUADS, part = blockIdx.x / across, quad = blockIdx.x % across * SUM_QUADS + threadIdx.x % SUM_QUADS;
  u32 lanes = blockDim.x / SUM_QUADS, end = min(rows, (part + 1) * span);
  float4 sum = {};
#pragma unroll 8
  for (u32 row = part * span + threadIdx.x / SUM_QUADS; row < end; row += lanes) sum = sum + widen(x[row * pitch + first + quad]);
  ((float4*)shared)[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x >= SUM_QUADS) return;
  for (u32 lane = 1; lane < lanes; lane++) sum = sum + ((float4*)shared)[lane * SUM_QUADS + threadIdx.x];
  y[part * quads + quad] = sum;
}

KERNEL NAMED(shift_columns)(IN(Quad) x, IN(float4) bias, OUT(Quad) y, u32 count, u32 quads) {
  EACH_QUAD store(y[index], widen(x[index]) + bias[index % quads]);
}

KERNEL NAMED(activate)(IN(Quad) x, IN(float4) bias, OUT(Quad) y, OUT(Quad) activated, u32 count, u32 quads) {
  EACH_QUAD {
    float4 value = widen(x[index]) + bias[index % quads];
    store(y[index], value), store(activated[index], gelu(value));
  }
}

KERNEL NAMED(activate_back)(IN(Quad) x, IN(Quad) before, OUT(Quad) y, u32 count) {
  EACH_QUAD store(y[index], widen(x[index]) * gelu_slope(widen(before[index])));
}

// A row is read twice. The first `cached` quads of it wait in shared memory meanwhile.
KERNEL NAMED(token_loss)(IN(Quad) x, IN(float) tokens, OUT(float) losses, OUT(Quad) dx, u32 rows, u32 quads, u32 cached, float scale) {
  constexpr u32 LOADS = 8;
  Reduction reduction;
  Quad* cache = (Quad*)(shared + REDUCTION_BYTES / 16);
  EACH_ROW {
    const Quad* scores = x + row * quads;
    u32 label = tokens[row + 1];
    float high = LOWEST, sum = 0;
    for (u32 first = threadIdx.x; first < quads; first += LOADS * blockDim.x) {
      Quad loaded[LOADS];
      float higher = high;
#pragma unroll
      for (u32 load = 0; load < LOADS; load++) loaded[load] = scores[min(first + load * blockDim.x, quads - 1)];
#pragma unroll
      for (u32 load = 0; load < LOADS; load++) higher = fmaxf(higher, highest(widen(loaded[load])));
      sum *= fast_exp2((high - higher) * LOG2_E);
      high = higher;
#pragma unroll
      for (u32 load = 0; load < LOADS; load++) {
        u32 quad = first + load * blockDim.x;
        if (quad < cached) cache[quad] = loaded[load];
        if (quad < quads) sum += total(powers(widen(loaded[load]), LOG2_E, high * LOG2_E));
      }
    }
    float top = reduction.most(high);
    float log_sum = top + logf(reduction.sum(sum * fast_exp2((high - top) * LOG2_E)));
    auto gradient_of = [&](Quad quad) { return powers(widen(quad), LOG2_E, log_sum * LOG2_E) * scale; };
    u32 quad = threadIdx.x;
#pragma unroll 4
    for (; quad < cached; quad += blockDim.x) store(dx[row * quads + quad], gradient_of(cache[quad]));
#pragma unroll 4
    for (; quad < quads; quad += blockDim.x) store(dx[row * quads + quad], gradient_of(scores[quad]));
    if (label / 4 % blockDim.x != threadIdx.x) continue;
    float4 wanted = each([&](u32 place) { return (float)(place == label % 4); }, make_uint4(0, 1, 2, 3));
    store(dx[row * quads + label / 4], gradient_of(scores[label / 4]) - wanted * scale);
    losses[row] = log_sum - total(wanted * widen(scores[label / 4]));
  }
}

KERNEL NAMED(sum_squares)(IN(Quad) gradient, OUT(float) squares, u32 count, u32 span, u32 first) {
  u32 end = min(count, (blockIdx.x + 1) * span);
  float4 sums = {};
#pragma unroll 8
  for (u32 index = blockIdx.x * span + threadIdx.x; index < end; index += blockDim.x) {
    sums = sums + widen(gradient[index]) * widen(gradient[index]);
  }
  float sum = Reduction().sum(total(sums));
  if (threadIdx.x == 0) squares[first + blockIdx.x] = sum;
}

KERNEL NAMED(adam_and_copy)(IN(Quad) gradient, IN(float4) factors, OUT(float4) weights, OUT(float4) mean, OUT(float4) square,
                            OUT(Quad) copy, ADAM) {
  EACH_QUAD {
    store(copy[index], adam_step(widen(gradient[index]), *factors, weights[index], mean[index], square[index], count, rate,
                                 beta1, beta2, epsilon, decay));
  }
}

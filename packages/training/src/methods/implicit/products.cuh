// The three passes as matrix products, as in products.ts.
#pragma once
#include "../../../../kernels/src/device/common.cuh"

// In the order of `productParams`.
struct Params {
  u32 batch, height, width, quads, out_height, out_width, out_quads;
  u32 kernel_height, kernel_width, stride, pad_top, pad_left;
  u32 tiles_down, tiles_across, splits, split_steps, phases;
  u32 a_plane, b_plane, c_plane, result_quads;
};

constexpr u32 OUTSIDE = 1u << 30;

// A row's and a depth's are added. A place in the padding wraps round to a large row or column.
struct Spot {
  u32 offset, row, column;
};

INLINE Spot operator+(Spot a, Spot b) { return {a.offset + b.offset, a.row + b.row, a.column + b.column}; }
INLINE Spot within(bool inside, u32 offset, u32 row = 0, u32 column = 0) { return {offset, inside ? row : OUTSIDE, column}; }

enum Operand { A, B };

struct Windows {
  const Params& p;
  u32 patch_quads = p.kernel_height * p.kernel_width * p.quads, out_pixels = p.batch * p.out_height * p.out_width;

  METHOD Spot corner(u32 pixel) const {
    u32 image_row = pixel / p.out_width;
    u32 top = image_row % p.out_height * p.stride - p.pad_top, left = pixel % p.out_width * p.stride - p.pad_left;
    return within(pixel < out_pixels, ((image_row / p.out_height * p.height + top) * p.width + left) * p.quads, top, left);
  }

  METHOD Spot in_window(u32 quad) const {
    u32 tap = quad / p.quads, down = tap / p.kernel_width;
    return within(quad < patch_quads, quad + down * (p.width - p.kernel_width) * p.quads, down, tap % p.kernel_width);
  }

  METHOD bool holds(bool is_x, Spot spot) const { return is_x ? spot.row < p.height && spot.column < p.width : spot.row == 0; }
};

struct Forward : Windows {
  static constexpr bool A_ALONG_K = true, B_ALONG_K = true;
  u32 length = 4 * patch_quads, row_quads = p.out_quads;

  METHOD Forward(const Params& p, u32) : Windows{p} {}
  METHOD Spot gemm_row(Operand of, u32 index) const { return of == A ? corner(index) : within(index < 4 * p.out_quads, index * patch_quads); }
  METHOD Spot depth(Operand of, u32 index) const { return of == A ? in_window(index) : within(index < patch_quads, index); }
  METHOD bool has(Operand of, Spot spot) const { return holds(of == A, spot); }
  METHOD u32 row(u32 index) const { return index < out_pixels ? index * p.out_quads : OUTSIDE; }
};

struct WeightGradient : Windows {
  static constexpr bool A_ALONG_K = false, B_ALONG_K = false;
  u32 length = out_pixels, row_quads = patch_quads;

  METHOD WeightGradient(const Params& p, u32) : Windows{p} {}
  METHOD Spot gemm_row(Operand of, u32 index) const { return of == A ? within(index < p.out_quads, index) : in_window(index); }
  METHOD Spot depth(Operand of, u32 index) const { return of == A ? within(index < out_pixels, index * p.out_quads) : corner(index); }
  METHOD bool has(Operand of, Spot spot) const { return holds(of == B, spot); }
  METHOD u32 row(u32 index) const { return index < 4 * p.out_quads ? index * patch_quads : OUTSIDE; }
};

// One direction of a phase: the pixels that it has, and the taps that they meet.
struct Axis {
  u32 phase, cells, shift, first_tap, taps;

  METHOD Axis(u32 phase, u32 stride, u32 extent, u32 padding, u32 kernel)
      : phase(phase),
        cells((extent + stride - 1) / stride),
        shift((phase + padding) / stride),
        first_tap((phase + padding) % stride),
        taps((kernel + stride - 1 - first_tap) / stride) {}
};

template <bool STRIDED>
struct InputGradient {
  static constexpr bool A_ALONG_K = true, B_ALONG_K = false;
  const Params& p;
  u32 stride = STRIDED ? p.stride : 1;
  Axis down, along;
  u32 length = down.taps * along.taps * 4 * p.out_quads, row_quads = p.quads;

  METHOD InputGradient(const Params& p, u32 phase)
      : p(p),
        down(phase / stride % stride, stride, p.height, p.pad_top, p.kernel_height),
        along(phase % stride, stride, p.width, p.pad_left, p.kernel_width) {}

  METHOD Spot gemm_row(Operand of, u32 index) const {
    if (of == B) return within(index < p.quads, index);
    u32 image = index / along.cells / down.cells;
    u32 y = index / along.cells % down.cells + down.shift, x = index % along.cells + along.shift;
    return within(image < p.batch, ((image * p.out_height + y) * p.out_width + x) * p.out_quads, y, x);
  }

  // A's index counts quads and B's filters. Both work from the quad, so that they can share the divisions' reciprocals.
  METHOD Spot depth(Operand of, u32 index) const {
    u32 quad = of == A ? index : index / 4, tap = quad / p.out_quads, up = tap / along.taps, back = tap % along.taps;
    if (of == A) return within(4 * quad < length, quad % p.out_quads - (up * p.out_width + back) * p.out_quads, -up, -back);
    u32 in_filter = (down.first_tap + up * stride) * p.kernel_width + along.first_tap + back * stride;
    return within(index < length, ((index - 4 * tap * p.out_quads) * p.kernel_height * p.kernel_width + in_filter) * p.quads);
  }

  METHOD bool has(Operand of, Spot spot) const { return of == A ? spot.row < p.out_height && spot.column < p.out_width : spot.row == 0; }

  METHOD u32 row(u32 index) const {
    u32 image = index / along.cells / down.cells;
    u32 y = index / along.cells % down.cells * stride + down.phase, x = index % along.cells * stride + along.phase;
    return image < p.batch && y < p.height && x < p.width ? ((image * p.height + y) * p.width + x) * p.quads : OUTSIDE;
  }
};

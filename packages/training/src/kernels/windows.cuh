// Square windows that slide over an image.
#pragma once
#include "quads.cuh"

#define WINDOW \
  u32 count, u32 quads, u32 height, u32 width, u32 out_height, u32 out_width, u32 side, u32 stride, u32 padding
#define THE_WINDOW Window window = {quads, height, width, out_height, out_width, side, stride, padding}

// Calls visit(down, along) over a square. The usual sides are unrolled, so that all of their loads are asked for at once.
template <typename Visit>
INLINE void over_square(u32 side, Visit visit) {
  auto over = [&](u32 known) {
#pragma unroll 9
    for (u32 place = 0; place < known * known; place++) visit(place / known, place % known);
  };
  if (side == 1) over(1);
  else if (side == 2) over(2);
  else if (side == 3) over(3);
  else over(side);
}

// A place before the image wraps round to a large number, and so fails the same test as one after it.
struct Window {
  u32 quads, height, width, out_height, out_width, side, stride, padding;

  // Calls visit(input index, tap) for each input quad under the window of an output quad.
  template <typename Visit>
  METHOD void each_input(u32 index, Visit visit) const {
    u32 pixel = index / quads, image_row = pixel / out_width;
    u32 top = image_row % out_height * stride - padding, left = pixel % out_width * stride - padding;
    u32 corner = ((image_row / out_height * height + top) * width + left) * quads + index % quads;
    over_square(side, [&](u32 down, u32 along) {
      if (top + down < height && left + along < width) visit(corner + (down * width + along) * quads, down * side + along);
    });
  }

  // Calls visit(output index, tap) for each output quad whose window covers an input quad.
  template <typename Visit>
  METHOD void each_output(u32 index, Visit visit) const {
    u32 pixel = index / quads, image_row = pixel / width;
    u32 y = image_row % height + padding, x = pixel % width + padding;
    u32 row = y / stride, column = x / stride;
    u32 last = ((image_row / height * out_height + row) * out_width + column) * quads + index % quads;
    over_square((side + stride - 1) / stride, [&](u32 up, u32 back) {
      u32 down = y - (row - up) * stride, along = x - (column - back) * stride;
      if (row - up < out_height && column - back < out_width && down < side && along < side) {
        visit(last - (up * out_width + back) * quads, down * side + along);
      }
    });
  }
};

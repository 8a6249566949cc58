// Square windows that slide over an image.
#pragma once
#include "quads.cuh"

#define WINDOW \
  u32 count, u32 quads, u32 height, u32 width, u32 out_height, u32 out_width, u32 side, u32 stride, u32 padding
#define THE_WINDOW Window window = {quads, height, width, out_height, out_width, side, stride, padding}

struct Window {
  u32 quads, height, width, out_height, out_width, side, stride, padding;

  // Calls visit(input index, tap) for each input quad under the window of an output quad.
  template <typename Visit>
  METHOD void each_input(u32 index, Visit visit) const {
    u32 pixel = index / quads, line = pixel / out_width;
    u32 top = line % out_height * stride - padding, left = pixel % out_width * stride - padding;
    for (u32 down = 0; down < side; down++) {
      for (u32 along = 0; along < side; along++) {
        // A place in the padding wraps round to a large number.
        u32 row = top + down, column = left + along;
        if (row >= height || column >= width) continue;
        visit(((line / out_height * height + row) * width + column) * quads + index % quads, down * side + along);
      }
    }
  }

  // Calls visit(output index, tap) for each output quad whose window covers an input quad.
  template <typename Visit>
  METHOD void each_output(u32 index, Visit visit) const {
    u32 pixel = index / quads, line = pixel / width;
    u32 y = line % height + padding, x = pixel % width + padding;
    for (u32 row = min(y / stride, out_height - 1); row < out_height && y - row * stride < side; row--) {
      for (u32 column = min(x / stride, out_width - 1); column < out_width && x - column * stride < side; column--) {
        u32 tap = (y - row * stride) * side + x - column * stride;
        visit(((line / height * out_height + row) * out_width + column) * quads + index % quads, tap);
      }
    }
  }
};

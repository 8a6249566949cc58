// targets: 60
// The transforms of winograd.ts. A thread takes one channel of one tile.
#include "../../../kernels/src/device/common.cuh"

#define TILES \
  u32 count, u32 channels, u32 height, u32 width, u32 tiles_down, u32 tiles_across, u32 padding, u32 flipped, u32 pieces
#define THE_TILES Tiles{count, channels, height, width, tiles_down, tiles_across, padding, flipped, pieces}
#define UNROLLED(index, count) _Pragma("unroll") for (u32 index = 0; index < count; index++)

template <u32 SIDE>
INLINE float weight(u32 point, u32 place) {
  constexpr float input[6][6] = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
                                 {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};
  constexpr float output[6][6] = {{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}};
  constexpr float filter[6][6] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 24}};
  return SIDE == 6 ? input[point][place] : SIDE == 4 ? output[point][place] : filter[point][place] / 24;
}

// to = M from M', where M(i, j) is `matrix(i, j)`. Unrolling drops the terms that are 0.
template <u32 TO, u32 FROM, typename Matrix>
INLINE void transform(float (&to)[TO][TO], const float (&from)[FROM][FROM], Matrix matrix) {
  UNROLLED(row, TO) {
    float halfway[FROM] = {};
    UNROLLED(column, FROM) UNROLLED(term, FROM) if (matrix(row, term) != 0) halfway[column] += matrix(row, term) * from[term][column];
    UNROLLED(column, TO) UNROLLED(term, FROM) if (matrix(column, term) != 0) to[row][column] += matrix(column, term) * halfway[term];
  }
}

struct Tiles {
  u32 count, channels, height, width, tiles_down, tiles_across, padding, flipped, pieces;

  // Calls visit(row, column, element) for each place of a tile that lies within the image.
  template <u32 SIDE, typename Visit>
  METHOD void each_place(u32 index, Visit visit) const {
    u32 tile = index / channels, image_row = tile / tiles_across;
    u32 top = image_row % tiles_down * 4 - padding, left = tile % tiles_across * 4 - padding;
    u32 first_row = image_row / tiles_down * height, channel = index % channels;
    UNROLLED(row, SIDE) UNROLLED(column, SIDE) {
      u32 y = top + (flipped ? SIDE - 1 - row : row), x = left + (flipped ? SIDE - 1 - column : column);
      if (y < height && x < width) visit(row, column, ((first_row + y) * width + x) * channels + channel);
    }
  }
};

template <u32 SIDE>
INLINE void spread(const float* __restrict__ image, float* __restrict__ planes, Tiles tiles) {
  for (u32 index = thread_index(); index < tiles.count; index += thread_count()) {
    float patch[SIDE][SIDE] = {}, points[6][6] = {};
    tiles.each_place<SIDE>(index, [&](u32 row, u32 column, u32 element) { patch[row][column] = image[element]; });
    transform(points, patch, [](u32 point, u32 place) { return weight<SIDE>(point, place); });
    UNROLLED(point, 36) planes[point * tiles.count + index] = points[point / 6][point % 6];
  }
}

template <u32 SIDE>
INLINE void gather(const float* __restrict__ planes, float* __restrict__ image, Tiles tiles) {
  for (u32 index = thread_index(); index < tiles.count; index += thread_count()) {
    float patch[SIDE][SIDE] = {}, points[6][6] = {};
    for (u32 piece = 0; piece < tiles.pieces; piece++) {
      UNROLLED(point, 36) points[point / 6][point % 6] += planes[(point * tiles.pieces + piece) * tiles.count + index];
    }
    transform(patch, points, [](u32 place, u32 point) { return weight<SIDE>(point, place); });
    tiles.each_place<SIDE>(index, [&](u32 row, u32 column, u32 element) { image[element] = patch[row][column]; });
  }
}

KERNEL spread_3(const float* source, float* sink, TILES) { spread<3>(source, sink, THE_TILES); }
KERNEL spread_4(const float* source, float* sink, TILES) { spread<4>(source, sink, THE_TILES); }
KERNEL spread_6(const float* source, float* sink, TILES) { spread<6>(source, sink, THE_TILES); }
KERNEL gather_3(const float* source, float* sink, TILES) { gather<3>(source, sink, THE_TILES); }
KERNEL gather_4(const float* source, float* sink, TILES) { gather<4>(source, sink, THE_TILES); }

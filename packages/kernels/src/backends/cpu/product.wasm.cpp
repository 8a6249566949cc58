// See product.ts. A block takes one tile of C, and packs a stretch of K of both operands into its scratch memory at a time.
#include "grid.h"
#include "../../tiles/formats.cuh"

namespace {

// With two vectors of B and one of A, these accumulators fill the registers that V8 hands out on x86.
constexpr u32 ROWS = 5, DEPTH = 256;

struct Operand {
  const char* elements;
  u32 rows, depth, is_along_k;
  Format format;
};

template <typename Sum>
Sum element(Operand from, u32 index) {
  u32 bits = from.format.bits;
  if (bits == 8 * sizeof(Sum)) return ((const Sum*)from.elements)[index];
  u32 aligned = ((const u32*)from.elements)[index / (32 / bits)] << (32 - bits - index % (32 / bits) * bits);
  if (from.format.exponent_bits) return decode_float(from.format, aligned >> (32 - bits));
  return bits == 1 ? int(aligned >> 31) : int(aligned) >> (32 - bits);
}

// Copies WIDTH rows into [depth][WIDTH], with zeros past the last row.
template <u32 WIDTH, typename Sum>
void pack_panel(Sum* __restrict to, Operand from, u32 first, u32 start, u32 depths) {
  const Sum* plain = (const Sum*)from.elements;
  bool is_plain = from.format.bits == 8 * sizeof(Sum) && first + WIDTH <= from.rows;
  u32 done = 0;
  if (is_plain && !from.is_along_k) {
    for (; done < depths; done++) __builtin_memcpy_inline(to + done * WIDTH, plain + (start + done) * from.rows + first, WIDTH * sizeof(Sum));
  } else if constexpr (sizeof(Sum) == 4) {
    // Two rows by four depths at a time.
    for (; is_plain && done + 4 <= depths; done += 4) {
#pragma unroll
      for (u32 pair = 0; pair < WIDTH; pair += 2) {
        u32 row = min(pair, WIDTH - 2);
        const Sum* source = plain + (first + row) * from.depth + start + done;
        v128_t upper = wasm_v128_load(source), lower = wasm_v128_load(source + from.depth);
        v128_t early = wasm_i32x4_shuffle(upper, lower, 0, 4, 1, 5), late = wasm_i32x4_shuffle(upper, lower, 2, 6, 3, 7);
        Sum* target = to + done * WIDTH + row;
        wasm_v128_store64_lane(target, early, 0), wasm_v128_store64_lane(target + WIDTH, early, 1);
        wasm_v128_store64_lane(target + 2 * WIDTH, late, 0), wasm_v128_store64_lane(target + 3 * WIDTH, late, 1);
      }
    }
  }
  for (; done < depths; done++) {
    for (u32 row = first; row < first + WIDTH; row++) {
      u32 index = from.is_along_k ? row * from.depth + start + done : (start + done) * from.rows + row;
      to[done * WIDTH + row - first] = row < from.rows ? element<Sum>(from, index) : 0;
    }
  }
}

// Not inlined, so that the engine has every register for it.
template <typename Sum>
[[gnu::noinline]] void multiply_panels(const Sum* a, const Vector<Sum>* b, u32 depths, Sum* c, u32 stride, bool adds) {
  Vector<Sum> acc[ROWS][2] = {};
#pragma unroll 1
  for (const Sum* end = a + depths * ROWS; a != end; a += ROWS, b += 2) {
    Vector<Sum> left = b[0], right = b[1];
#pragma unroll
    for (u32 row = 0; row < ROWS; row++) {
      Vector<Sum> factor = a[row] - Vector<Sum>{};
      acc[row][0] = multiply_add(factor, left, acc[row][0]);
      acc[row][1] = multiply_add(factor, right, acc[row][1]);
    }
  }
#pragma unroll
  for (u32 row = 0; row < ROWS; row++) {
    Vector<Sum>* target = (Vector<Sum>*)(c + row * stride);
    if (adds) acc[row][0] += target[0], acc[row][1] += target[1];
    target[0] = acc[row][0], target[1] = acc[row][1];
  }
}

template <typename Sum>
void multiply_tile(Operand a, Operand b, Sum* c, u32 tile_rows, u32 tile_columns, bool accumulates) {
  constexpr u32 COLUMNS = 32 / sizeof(Sum), STRETCH = DEPTH * 4 / sizeof(Sum);
  u32 across = (b.rows + tile_columns - 1) / tile_columns;
  u32 top = blockIdx.x / across * tile_rows, left = blockIdx.x % across * tile_columns;
  u32 rows = min(tile_rows, a.rows - top), columns = min(tile_columns, b.rows - left);
  Sum *panel = (Sum*)shared, *packed = panel + 8 * STRETCH;
  for (u32 start = 0; start < a.depth; start += STRETCH) {
    u32 depths = min(STRETCH, a.depth - start);
    bool adds = accumulates || start > 0;
    for (u32 column = 0; column < columns; column += COLUMNS) pack_panel<COLUMNS>(packed + column * depths, b, left + column, start, depths);
    for (u32 row = 0; row < rows; row += ROWS) {
      pack_panel<ROWS>(panel, a, top + row, start, depths);
      for (u32 column = 0; column < columns; column += COLUMNS) {
        Sum *corner = c + (top + row) * b.rows + left + column, edge[ROWS * COLUMNS];
        bool is_whole = row + ROWS <= rows && column + COLUMNS <= columns;
        multiply_panels(panel, (Vector<Sum>*)(packed + column * depths), depths, is_whole ? corner : edge, is_whole ? b.rows : COLUMNS, is_whole && adds);
        for (u32 down = 0; !is_whole && down < min(ROWS, rows - row); down++) {
          for (u32 along = 0; along < min(COLUMNS, columns - column); along++) {
            Sum& target = corner[down * b.rows + along];
            target = edge[down * COLUMNS + along] + (adds ? target : 0);
          }
        }
      }
    }
  }
}

void gemm_in_vectors(const char* a, const char* b, void* c, u32 m, u32 k, u32 n, u32 a_along_k, u32 b_along_k,
                     u32 accumulates, Format format, u32 tile_rows, u32 tile_columns) {
  Operand left{a, m, k, a_along_k, format}, right{b, n, k, b_along_k, format};
  if (format.bits == 64) multiply_tile(left, right, (double*)c, tile_rows, tile_columns, accumulates);
  else if (format.exponent_bits) multiply_tile(left, right, (float*)c, tile_rows, tile_columns, accumulates);
  else multiply_tile(left, right, (int*)c, tile_rows, tile_columns, accumulates);
}

}

EXPORT_VECTORS(gemm)

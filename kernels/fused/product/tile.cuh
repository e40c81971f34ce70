// Which tiles of the product a block takes, and how the fused program turns one into results.
#pragma once

#include "fused/product/parameters.h"
#include "fused/results.cuh"
#include "min_max.cuh"

namespace gpulua {

struct Corner {
  unsigned row, column;
};

// The clusters go through bands of rows column by column, so that those at work together read few
// rows and columns between them.
struct Schedule {
  static constexpr unsigned BAND = 8, CLUSTER_ROWS = PRODUCT_CLUSTER * PRODUCT_ROWS;
  unsigned down, across, turns, steps;

  GPULUA_INLINE Schedule(const ProductParameters &product) {
    down = (product.rows - 1) / CLUSTER_ROWS + 1;
    across = (product.columns - 1) / PRODUCT_COLUMNS + 1;
    turns = (PRODUCT_CLUSTER * down * across - 1 - blockIdx.x) / gridDim.x + 1;
    steps = (product.depth - 1) / BOX_SIDE + 1;
  }

  GPULUA_INLINE Corner corner(unsigned turn) const {
    unsigned number = (blockIdx.x + turn * gridDim.x) / PRODUCT_CLUSTER;
    unsigned top = number / (BAND * across) * BAND, rest = number - top * across;
    unsigned height = down - top < BAND ? down - top : BAND;
    return {(top + rest % height) * CLUSTER_ROWS + blockIdx.x % PRODUCT_CLUSTER * PRODUCT_ROWS,
            rest / height * PRODUCT_COLUMNS};
  }
};

// Rounded as it would be stored. Each row has its groups of 8 in another order, which keeps both
// rows and columns of them in different banks.
template <class Half> struct Tile {
  Half elements[PRODUCT_ROWS][PRODUCT_COLUMNS];

  GPULUA_INLINE Half *at(unsigned row, unsigned column) {
    return &elements[row][column ^ row % 8 * 8];
  }
};

// Runs the program on a tile, as one of `warps`, which each take whole rows. Part 0 numbers the
// rows and part 1 the columns, and the product is input number INPUT.
template <int INPUT, class Half>
GPULUA_INLINE void finish_tile(const Operands &operands, const ProductParameters &product,
                               Tile<Half> &tile, Corner corner, unsigned warp, unsigned warps) {
  if (corner.row >= product.rows) return;
  unsigned rows = op_minimum<unsigned>(product.rows - corner.row, PRODUCT_ROWS);
  unsigned columns = op_minimum<unsigned>(product.columns - corner.column, PRODUCT_COLUMNS);
  GPULUA_KEEP_LOOP
  for (unsigned column = threadIdx.x % 32 * WIDTH; column < columns; column += 32 * WIDTH) {
    // What all rows share, such as a bias, is read once. The compiler drops the unused loads.
    Loaded<WIDTH> common;
    GPULUA_LOAD(WIDTH, common, {}, 1, corner.column + column);
    GPULUA_KEEP_LOOP
    for (unsigned first = warp * UNROLL; first < rows; first += warps * UNROLL) {
      Loaded<WIDTH> loaded[UNROLL];
      GPULUA_UNROLL
      for (int k = 0; k < UNROLL; k++) {
        // Past the end it takes the last row again, which keeps the loads free of branches.
        unsigned row = op_minimum(first + k, rows - 1);
        GPULUA_LOAD(WIDTH, loaded[k], common.at, 0, corner.row + row);
#define GPULUA_GIVE(id, Type, group, held)                                                         \
  if constexpr (id == INPUT)                                                                       \
    loaded[k].x##id =                                                                              \
        GPULUA_READ(Type, WIDTH, reinterpret_cast<Type *>(tile.at(first + k, column)));            \
  else if constexpr (STILL >> group & 1)                                                           \
    loaded[k].x##id = common.x##id;
        GPULUA_INPUTS(GPULUA_GIVE)
      }
      GPULUA_UNROLL
      for (int k = 0; k < UNROLL; k++)
        if (first + k < rows) GPULUA_STORE(loaded[k]);
    }
  }
}

} // namespace gpulua

// The work of pipeline.cuh with no special instruction, for the CPU device when it is shaped as a
// GPU.
#pragma once

#include "fused/product/tile.cuh"

#define GPULUA_PRODUCT_SHAPE

namespace gpulua {

template <class Half, bool A_DEEP, bool B_DEEP> struct ProductBlock {
  Tile<Half> tile;

  void start(const ProductParameters &) {}

  static float element(const DenseLines &matrix, bool is_deep, unsigned across, unsigned depth) {
    int64 line = is_deep ? across : depth, place = is_deep ? depth : across;
    return widen(static_cast<const Half *>(matrix.data)[line * matrix.leading + place]);
  }

  template <int INPUT> void run(const Operands &operands, const ProductParameters &product) {
    Schedule schedule(product);
    for (unsigned turn = 0; turn < schedule.turns; turn++) {
      Corner corner = schedule.corner(turn);
      unsigned column = corner.column + threadIdx.x;
      bool exists = threadIdx.x < PRODUCT_COLUMNS && column < product.columns;
      for (unsigned y = 0; exists && y < PRODUCT_ROWS && corner.row + y < product.rows; y++) {
        float sum = 0;
        for (unsigned depth = 0; depth < product.depth; depth++)
          sum += element(product.a.plain, A_DEEP, corner.row + y, depth) *
                 element(product.b.plain, B_DEEP, column, depth);
        *tile.at(y, threadIdx.x) = cast<Half>(sum);
      }
      __syncthreads();
      finish_tile<INPUT>(operands, product, tile, corner, threadIdx.x / 32, PRODUCT_THREADS / 32);
      __syncthreads();
    }
  }
};

} // namespace gpulua

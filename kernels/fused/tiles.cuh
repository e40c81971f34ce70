// Stores an expression with transposed inputs. Those are read along their own fast axis into shared
// memory, so that every access to device memory is coalesced. Parts: batch, row, column.
#pragma once

#include "fused/parameters.h"

namespace gpulua {

constexpr int ROUNDS = TILE_SIDE / TILE_ROWS_AT_ONCE;

// The extra column keeps a warp's reads in different banks.
template <class T, bool USED> struct Tile {
  T cells[USED ? TILE_SIDE : 1][USED ? TILE_SIDE + 1 : 1];
};

// Positions past an edge read the edge, which keeps the loads free of branches.
GPULUA_INLINE Offsets locate_cell(const Source &source, Offsets batch, Index row, Index column) {
  Index rows = Index(source.axes[AXES - 2].length), columns = Index(source.axes[AXES - 1].length);
  batch = source.locate<1>(row < rows ? row : rows - 1, batch);
  return source.locate<2>(column < columns ? column : columns - 1, batch);
}

__global__ void __launch_bounds__(TILE_SIDE *TILE_ROWS_AT_ONCE)
    map_tiles(Source source, TileParameters parameters) {
  unsigned strip = blockIdx.x / parameters.column_tiles;
  Index left = Index(blockIdx.x % parameters.column_tiles) * TILE_SIDE;
  Index top = Index(strip % parameters.row_tiles) * TILE_SIDE;
  Offsets batch = source.locate<0>(strip / parameters.row_tiles);
  unsigned x = threadIdx.x;

#define GPULUA_TILE(id, Type, group) __shared__ Tile<Type, (STAGED >> group & 1)> tile##id;
  GPULUA_INPUTS(GPULUA_TILE)

  Loaded<1> loaded[ROUNDS];
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
    Offsets straight = locate_cell(source, batch, top + y, left + x);
    Offsets turned = locate_cell(source, batch, top + x, left + y);
#define GPULUA_READ(id, Type, group)                                                               \
  loaded[k].x##id = source.read<Type, 1, group>(id, STAGED >> group & 1 ? turned : straight);
    GPULUA_INPUTS(GPULUA_READ)
  }
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
#define GPULUA_STAGE(id, Type, group)                                                              \
  if (STAGED >> group & 1) tile##id.cells[y][x] = loaded[k].x##id.lanes[0];
    GPULUA_INPUTS(GPULUA_STAGE)
  }
  __syncthreads();
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
#define GPULUA_UNSTAGE(id, Type, group)                                                            \
  if (STAGED >> group & 1) loaded[k].x##id.lanes[0] = tile##id.cells[x][y];
    GPULUA_INPUTS(GPULUA_UNSTAGE)
    Output result = cast<Output>(source.compute(loaded[k], 0));
    Offset target = locate_cell(source, batch, top + y, left + x).of[0];
    if (top + y < Index(source.axes[AXES - 2].length) &&
        left + x < Index(source.axes[AXES - 1].length))
      static_cast<Output *>(parameters.output)[target] = result;
  }
}

} // namespace gpulua

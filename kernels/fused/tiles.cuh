// Stores a program with transposed inputs. Those are read along their own fast axis into shared
// memory, so that every access to device memory is coalesced. Parts: batch, row, column.
#pragma once

#include "fused/results.cuh"

namespace gpulua {

constexpr int ROUNDS = TILE_SIDE / TILE_ROWS_AT_ONCE;

// The extra column keeps a warp's reads in different banks.
template <class T, bool USED> struct Tile {
  T cells[USED ? TILE_SIDE : 1][USED ? TILE_SIDE + 1 : 1];
};

// Positions past an edge read the edge, which keeps the loads free of branches.
GPULUA_INLINE Loaded<1> fetch_cell(const Operands &operands, Offsets batch, Index row,
                                   Index column) {
  Index rows = Index(operands.axes[AXES - 2].length);
  Index columns = Index(operands.axes[AXES - 1].length);
  batch = operands.locate<1>(row < rows ? row : rows - 1, batch);
  return fetch<1>(operands, operands.locate<2>(column < columns ? column : columns - 1, batch));
}

__global__ void __launch_bounds__(TILE_SIDE *TILE_ROWS_AT_ONCE)
    map_tiles(Operands operands, TileParameters parameters) {
  await_last_kernel();
  unsigned strip = blockIdx.x / parameters.column_tiles;
  Index left = Index(blockIdx.x % parameters.column_tiles) * TILE_SIDE;
  Index top = Index(strip % parameters.row_tiles) * TILE_SIDE;
  Offsets batch = operands.locate<0>(strip / parameters.row_tiles);
  unsigned x = threadIdx.x;

#define GPULUA_TILE(id, Type, group, held) __shared__ Tile<Type, (STAGED >> group & 1)> tile##id;
  GPULUA_INPUTS(GPULUA_TILE)

  // Each input is fetched both ways; the compiler drops the load that is not used.
  Loaded<1> loaded[ROUNDS];
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
    loaded[k] = fetch_cell(operands, batch, top + y, left + x);
    Loaded<1> turned = fetch_cell(operands, batch, top + x, left + y);
#define GPULUA_TURN(id, Type, group, held)                                                         \
  if (STAGED >> group & 1) loaded[k].x##id = turned.x##id;
    GPULUA_INPUTS(GPULUA_TURN)
  }
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
#define GPULUA_STAGE(id, Type, group, held)                                                        \
  if (STAGED >> group & 1) tile##id.cells[y][x] = loaded[k].x##id.lanes[0];
    GPULUA_INPUTS(GPULUA_STAGE)
  }
  __syncthreads();
  Row none;
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
#define GPULUA_UNSTAGE(id, Type, group, held)                                                      \
  if (STAGED >> group & 1) loaded[k].x##id.lanes[0] = tile##id.cells[x][y];
    GPULUA_INPUTS(GPULUA_UNSTAGE)
    if (top + y < Index(operands.axes[AXES - 2].length) &&
        left + x < Index(operands.axes[AXES - 1].length))
      store(operands, loaded[k], none);
  }
}

} // namespace gpulua

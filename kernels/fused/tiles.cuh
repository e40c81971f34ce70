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

__global__ void __launch_bounds__(TILE_SIDE *TILE_ROWS_AT_ONCE)
    map_tiles(Operands operands, TileParameters parameters) {
  await_last_kernel();
  unsigned strip = blockIdx.x / parameters.column_tiles;
  Index left = Index(blockIdx.x % parameters.column_tiles) * TILE_SIDE;
  Index top = Index(strip % parameters.row_tiles) * TILE_SIDE;
  Index last_row = Index(operands.axes[AXES - 2].length) - 1;
  Index last_column = Index(operands.axes[AXES - 1].length) - 1;
  unsigned x = threadIdx.x;

  // Positions past an edge read the edge, which keeps the loads free of branches.
  Offsets column = {};
  GPULUA_MOVE(column, 0, strip / parameters.row_tiles);
  Offsets row = column;
  GPULUA_MOVE(column, 2, left + x < last_column ? left + x : last_column);
  GPULUA_MOVE(row, 1, top + x < last_row ? top + x : last_row);

#define GPULUA_TILE(id, Type, group, held) __shared__ Tile<Type, (STAGED >> group & 1)> tile##id;
  GPULUA_INPUTS(GPULUA_TILE)

  // Each input is fetched both ways; the compiler drops the load that is not used.
  Loaded<1> loaded[ROUNDS];
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
    Loaded<1> turned;
    GPULUA_LOAD(1, loaded[k], column, 1, top + y < last_row ? top + y : last_row);
    GPULUA_LOAD(1, turned, row, 2, left + y < last_column ? left + y : last_column);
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
  GPULUA_UNROLL
  for (int k = 0; k < ROUNDS; k++) {
    unsigned y = threadIdx.y + k * TILE_ROWS_AT_ONCE;
#define GPULUA_UNSTAGE(id, Type, group, held)                                                      \
  if (STAGED >> group & 1) loaded[k].x##id.lanes[0] = tile##id.cells[x][y];
    GPULUA_INPUTS(GPULUA_UNSTAGE)
    if (top + y <= last_row && left + x <= last_column) GPULUA_STORE_ONE(loaded[k]);
  }
}

} // namespace gpulua

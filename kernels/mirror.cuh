// Copies the part of a square matrix above its diagonal to the part below, tile by tile.
#pragma once

#include "element.cuh"
#include "matmul_parameters.h"

namespace gpulua {

__global__ void mirror(MirrorParameters p) {
  await_last_kernel();
  __shared__ float tile[MIRROR_TILE][MIRROR_TILE + 1];
  int64 top = int64(blockIdx.y) * MIRROR_TILE, left = int64(blockIdx.x) * MIRROR_TILE;
  if (top > left) return;
  for (int row = threadIdx.y; row < MIRROR_TILE; row += MIRROR_ROWS_AT_ONCE)
    if (top + row < left + threadIdx.x && left + threadIdx.x < p.side)
      tile[row][threadIdx.x] = p.square[(top + row) * p.side + left + threadIdx.x];
  __syncthreads();
  for (int row = threadIdx.y; row < MIRROR_TILE; row += MIRROR_ROWS_AT_ONCE)
    if (top + threadIdx.x < left + row && left + row < p.side)
      p.square[(left + row) * p.side + top + threadIdx.x] = tile[threadIdx.x][row];
}

} // namespace gpulua

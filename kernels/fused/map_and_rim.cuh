// Stores a program into part of a new block, and with more blocks brings the rest from the old one.
#pragma once

#define GPULUA_MAP_KIND GPULUA_INLINE
#include "fused/map.cuh"
#include "rim.cuh"

namespace gpulua {

static_assert(int(RIM_THREADS) == int(MAP_THREADS));

__global__ void map_and_rim(Operands operands, MapParameters parameters, RimParameters rim) {
  await_last_kernel();
  if (blockIdx.x < rim.first_block)
    map(operands, parameters);
  else
    copy_gaps<Result>(rim);
}

} // namespace gpulua

// How the blocks that each reduce a span of the same outputs hand their states to one of them.
#pragma once

namespace gpulua {

// How many blocks' states a thread loads before it merges the first.
constexpr int batch_for(int bytes, int most) {
  if (bytes > 64) return 1;
  return bytes > 8 ? 2 : most;
}

// Whether this block is the last of its column of the grid to get here. That one resets the ticket,
// and may read what the others stored before their fences.
GPULUA_INLINE bool is_last_block(unsigned *tickets) {
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x + threadIdx.y == 0) {
    is_last = atomicInc(&tickets[blockIdx.x], gridDim.y - 1) == gridDim.y - 1;
    __threadfence();
  }
  return __syncthreads_or(is_last);
}

} // namespace gpulua

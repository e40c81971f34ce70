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
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) {
    last = atomicAdd(&tickets[blockIdx.x], 1) == gridDim.y - 1;
    if (last) tickets[blockIdx.x] = 0;
    __threadfence();
  }
  __syncthreads();
  return last;
}

} // namespace gpulua

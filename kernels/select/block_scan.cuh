// Counting across the threads of a block.
#pragma once

namespace gpulua {

// On the CPU device one thread may take a whole tile, since shuffles and barriers are slow there.
__device__ __forceinline__ bool works_alone() {
#ifdef GPULUA_CPU
  return blockDim.x == 1;
#else
  return false;
#endif
}

struct BlockCount {
  unsigned before, total;
};

// Every thread of a block of whole warps calls this. A barrier must separate two calls.
__device__ __forceinline__ BlockCount count_across_block(unsigned own) {
  __shared__ unsigned warp_totals[32];
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, through = own;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    unsigned lower = __shfl_up_sync(~0u, through, distance);
    if (lane >= distance) through += lower;
  }
  if (lane == 31) warp_totals[warp] = through;
  __syncthreads();

  BlockCount count = {through - own, 0};
  for (unsigned other = 0; other < blockDim.x / 32; other++) {
    if (other < warp) count.before += warp_totals[other];
    count.total += warp_totals[other];
  }
  return count;
}

} // namespace gpulua

// Merges the states of a team: the threads of a block that differ only in threadIdx.x.
#pragma once

#include "fused/states.cuh"

namespace gpulua {

// Gives each of `width` neighbouring threads of a warp, a power of two, all of their states merged.
template <int PHASE> GPULUA_INLINE void merge_in_warp(States<PHASE> &states, unsigned width) {
  GPULUA_KEEP_LOOP
  for (unsigned distance = width / 2; distance > 0; distance /= 2) {
    enum { COUNT = (sizeof states + 3) / 4 };
    union {
      States<PHASE> states;
      unsigned words[COUNT];
    } sent = {states};
    GPULUA_UNROLL
    for (int w = 0; w < COUNT; w++) sent.words[w] = __shfl_xor_sync(~0u, sent.words[w], distance);
    const States<PHASE> &other = sent.states;
    GPULUA_REDUCTIONS(GPULUA_MERGE_STATE)
  }
}

// The same for a team that may be several whole warps: `width` is its size, rounded up to a power
// of two. Every thread of the block calls this.
template <int PHASE> GPULUA_INLINE void merge_in_team(States<PHASE> &states, unsigned width) {
  __shared__ States<PHASE> board[32];
  merge_in_warp(states, width < 32 ? width : 32);
  if (width <= 32) return;
  unsigned warps = blockDim.x / 32, which = threadIdx.x & (width / 32 - 1);
  States<PHASE> *slots = board + threadIdx.y * warps;
  if (threadIdx.x % 32 == 0) slots[threadIdx.x / 32] = states;
  __syncthreads();
  states = which < warps ? slots[which] : no_states<PHASE>();
  merge_in_warp(states, width / 32);
}

} // namespace gpulua

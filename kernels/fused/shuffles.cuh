// Merges the states of neighbouring threads.
#pragma once

#include "fused/states.cuh"

namespace gpulua {

template <class T> union Words {
  static constexpr int COUNT = (sizeof(T) + 3) / 4;
  T value;
  unsigned words[COUNT];
};

// Gives each of `width` neighbouring threads of a warp, a power of two, all of their states merged.
template <int PHASE> GPULUA_INLINE void merge_in_warp(States<PHASE> &states, unsigned width) {
  GPULUA_KEEP_LOOP
  for (unsigned distance = width / 2; distance > 0; distance /= 2) {
    Words<States<PHASE>> other = {states};
    GPULUA_UNROLL
    for (int w = 0; w < other.COUNT; w++)
      other.words[w] = __shfl_xor_sync(~0u, other.words[w], distance);
    merge(states, other.value);
  }
}

// The same for a team that may be several whole warps. Every thread of the block calls this.
template <int PHASE> GPULUA_INLINE void merge_in_team(States<PHASE> &states, unsigned team) {
  __shared__ States<PHASE> board[32];
  merge_in_warp(states, team < 32 ? team : 32);
  if (team <= 32) return;
  unsigned warp = threadIdx.x / 32, warps = team / 32, width = 2u << (31 - __clz(warps - 1));
  if (threadIdx.x % 32 == 0) board[warp] = states;
  __syncthreads();
  unsigned which = threadIdx.x & (width - 1);
  states = which < warps ? board[(warp & -width) + which] : no_states<PHASE>();
  merge_in_warp(states, width);
}

} // namespace gpulua

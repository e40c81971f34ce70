// The work of reduce_along.cuh where neighbouring threads, and the lanes of a vector, belong to
// different outputs.
#pragma once

#include "fused/results.cuh"
#include "fused/states.cuh"
#if GPULUA_SPLITS
#include "fused/splits.cuh"
#endif

namespace gpulua {

// One for each lane.
struct LaneStates {
  States<0> of[WIDTH];
};

// As many outputs share each barrier as fit in a little shared memory.
constexpr int lanes_at_once() {
  int count = WIDTH;
  while (count > 8 || (count > 1 && count * sizeof(States<0>) > 64)) count /= 2;
  return count;
}

// Leaves each team's result with its member 0. Every thread of the block calls this.
GPULUA_INLINE void merge_across(LaneStates &states) {
  unsigned lanes = blockDim.x, team = blockDim.y, member = threadIdx.y,
           thread = member * lanes + threadIdx.x;
  constexpr int AT_ONCE = lanes_at_once();
  __shared__ States<0> board[AT_ONCE][REDUCE_THREADS];
  if (team == 1) return;
  GPULUA_UNROLL
  for (int first = 0; first < WIDTH; first += AT_ONCE) {
    GPULUA_KEEP_LOOP
    for (unsigned left = team; left > 1; left = (left + 1) / 2) {
      unsigned half = (left + 1) / 2;
      if (member >= half && member < left) {
        GPULUA_UNROLL
        for (int o = 0; o < AT_ONCE; o++) board[o][thread] = states.of[first + o];
      }
      __syncthreads();
      if (member + half < left) {
        GPULUA_UNROLL
        for (int o = 0; o < AT_ONCE; o++)
          merge(states.of[first + o], board[o][thread + half * lanes]);
      }
    }
    __syncthreads();
  }
}

__global__ void __launch_bounds__(REDUCE_THREADS)
    reduce_across(Operands operands, ReduceParameters parameters) {
  await_last_kernel();
  constexpr int PHASE = 0;
  unsigned team = blockDim.y, member = threadIdx.y;
  Index column = Index(blockIdx.x) * blockDim.x + threadIdx.x, output = column * WIDTH;
  bool active = output < Index(parameters.outputs), leads = active && member == 0;
  Index begin = 0, end = Index(parameters.count);
#if GPULUA_SPLITS
  begin = blockIdx.y * Index(parameters.span);
  if (end - begin > Index(parameters.span)) end = begin + Index(parameters.span);
#endif

  LaneStates none;
  GPULUA_UNROLL
  for (int o = 0; o < WIDTH; o++) none.of[o] = no_states<0>();
  LaneStates all = none;
  if (active) {
    Offsets base = {};
    GPULUA_MOVE(base, 0, output);
    Index step = team, i = begin + member;
    Loaded<WIDTH> loaded[UNROLL];
#if GPULUA_UNROLLS
    GPULUA_KEEP_LOOP
    for (; i + (UNROLL - 1) * step < end; i += UNROLL * step) {
      GPULUA_UNROLL
      for (int k = 0; k < UNROLL; k++) GPULUA_LOAD(WIDTH, loaded[k], base, 1, i + k * step);
      GPULUA_UNROLL
      for (int o = 0; o < WIDTH; o++)
        GPULUA_ABSORB(GPULUA_LIFT_TERM, all.of[o], UNROLL, 1, loaded, o, i, step);
    }
#else
    GPULUA_KEEP_LOOP
#endif
    for (; i < end; i += step) {
      GPULUA_LOAD(WIDTH, loaded[0], base, 1, i);
      GPULUA_UNROLL
      for (int o = 0; o < WIDTH; o++)
        GPULUA_ABSORB(GPULUA_LIFT_TERM, all.of[o], 1, 1, loaded, o, i, 0);
    }
  }

#if GPULUA_SPLITS
  // A loop, so that the compiler sees one copy of the merge.
  GPULUA_KEEP_LOOP
  for (unsigned splits = gridDim.y;; splits = 1) {
    merge_across(all);
    if (splits == 1) break;
    LaneStates *slots = static_cast<LaneStates *>(parameters.partials) + column;
    unsigned columns = unsigned(parameters.outputs) / WIDTH;
    if (leads) {
      slots[blockIdx.y * columns] = all;
      __threadfence();
    }
    if (!is_last_block(parameters.tickets)) return;
    all = none;
    constexpr int BATCH = batch_for(sizeof all, 8);
    GPULUA_KEEP_LOOP
    for (unsigned first = member; active && first < splits; first += BATCH * team) {
      LaneStates parts[BATCH];
      GPULUA_UNROLL
      for (int k = 0; k < BATCH; k++)
        parts[k] = slots[(first + k * team < splits ? first + k * team : first) * columns];
      GPULUA_UNROLL
      for (int k = 0; k < BATCH * WIDTH; k++)
        if (first + k / WIDTH * team < splits)
          merge(all.of[k % WIDTH], parts[k / WIDTH].of[k % WIDTH]);
    }
  }
#else
  merge_across(all);
#endif
  if (!leads) return;
  GPULUA_UNROLL
  for (int o = 0; o < WIDTH; o++) {
    const States<0> &states = all.of[o];
    Row row;
    GPULUA_FINISH();
    Loaded<1> one;
    GPULUA_LOAD(1, one, {}, 0, output + o);
    GPULUA_STORE_ONE(one);
  }
}

} // namespace gpulua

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
GPULUA_INLINE void merge_across(LaneStates &states, unsigned team, unsigned member,
                                unsigned lanes) {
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
        for (int o = 0; o < AT_ONCE; o++) board[o][threadIdx.x] = states.of[first + o];
      }
      __syncthreads();
      if (member + half < left) {
        GPULUA_UNROLL
        for (int o = 0; o < AT_ONCE; o++)
          merge(states.of[first + o], board[o][threadIdx.x + half * lanes]);
      }
    }
    __syncthreads();
  }
}

__global__ void __launch_bounds__(REDUCE_THREADS)
    reduce_across(Operands operands, ReduceParameters parameters) {
  await_last_kernel();
  unsigned team = parameters.team, lanes = parameters.lanes, member = threadIdx.x / lanes;
  Index column = Index(blockIdx.x) * lanes + threadIdx.x % lanes, output = column * WIDTH;
  bool active = output < Index(parameters.outputs), leads = active && member == 0;
  Index count = Index(parameters.count), span = Index(parameters.span), begin = blockIdx.y * span;
  Index end = count - begin < span ? count : begin + span;

  LaneStates none;
  GPULUA_UNROLL
  for (int o = 0; o < WIDTH; o++) none.of[o] = no_states<0>();
  LaneStates states = none;
  Row row;
  if (active) {
    Offsets base = operands.locate<0>(output);
    Index step = team, i = begin + member;
    GPULUA_KEEP_LOOP
    for (; i + (UNROLL - 1) * step < end; i += UNROLL * step) {
      Loaded<WIDTH> loaded[UNROLL];
      GPULUA_UNROLL
      for (int k = 0; k < UNROLL; k++)
        loaded[k] = fetch<WIDTH>(operands, operands.locate<1>(i + k * step, base));
      GPULUA_UNROLL
      for (int o = 0; o < WIDTH; o++)
        absorb<UNROLL, 1, false>(states.of[o], operands, loaded, o, row, i, step);
    }
    if constexpr (UNROLL > 1) {
      for (; i < end; i += step) {
        Loaded<WIDTH> loaded = fetch<WIDTH>(operands, operands.locate<1>(i, base));
        GPULUA_UNROLL
        for (int o = 0; o < WIDTH; o++)
          absorb<1, 1, false>(states.of[o], operands, &loaded, o, row, i, 0);
      }
    }
  }

#if GPULUA_SPLITS
  // A loop, so that the compiler sees one copy of the merge.
  GPULUA_KEEP_LOOP
  for (unsigned splits = gridDim.y;; splits = 1) {
    merge_across(states, team, member, lanes);
    if (splits == 1) break;
    LaneStates *slots = static_cast<LaneStates *>(parameters.partials) + column;
    unsigned columns = unsigned(parameters.outputs) / WIDTH;
    if (leads) {
      slots[blockIdx.y * columns] = states;
      __threadfence();
    }
    if (!is_last_block(parameters.tickets)) return;
    states = none;
    constexpr int BATCH = batch_for(sizeof states, 8);
    GPULUA_KEEP_LOOP
    for (unsigned first = member; active && first < splits; first += BATCH * team) {
      LaneStates parts[BATCH];
      GPULUA_UNROLL
      for (int k = 0; k < BATCH; k++)
        parts[k] = slots[(first + k * team < splits ? first + k * team : first) * columns];
      GPULUA_UNROLL
      for (int k = 0; k < BATCH * WIDTH; k++)
        if (first + k / WIDTH * team < splits)
          merge(states.of[k % WIDTH], parts[k / WIDTH].of[k % WIDTH]);
    }
  }
#else
  merge_across(states, team, member, lanes);
#endif
  if (!leads) return;
  GPULUA_UNROLL
  for (int o = 0; o < WIDTH; o++) {
    finish(states.of[o], operands, row);
    store(operands, fetch<1>(operands, operands.locate<0>(output + o)), row);
  }
}

} // namespace gpulua

// Runs one phase of reductions, and stores what follows from them; src/fuse/reduce_launch.c
// describes the geometry. Part 0 holds the kept axes and part 1 the reduced ones. Neighbouring
// threads, and the lanes of a vector, belong to one output.
#pragma once

#include "fused/results.cuh"
#include "fused/shuffles.cuh"
#if GPULUA_SPLITS
#include "fused/splits.cuh"
#endif

namespace gpulua {

// With this many loads in flight, a reduction is split into at most four blocks for each processor.
constexpr bool HAS_FEW_BLOCKS = GPULUA_SPLITS && WIDTH > 1 && UNROLL >= 4;

// Told so, the compiler spends up to 64 registers on loads. A heavy program may need more.
constexpr bool IS_LIGHT = GPULUA_CALLS_NOTHING && ADDRESSES <= 3 && sizeof(States<0>) <= 32;
constexpr int LEAST_BLOCKS = HAS_FEW_BLOCKS && IS_LIGHT ? 4 : 0;

__global__ void __launch_bounds__(REDUCE_THREADS, LEAST_BLOCKS)
    reduce_along(Operands operands, ReduceParameters parameters) {
  await_last_kernel();
  unsigned team = parameters.team, member = threadIdx.x & (team - 1);
  Index output = Index(blockIdx.x) * parameters.lanes + (threadIdx.x >> (__ffs(team) - 1));
  bool active = output < Index(parameters.outputs), leads = active && member == 0;
  Index count = Index(parameters.count), span = Index(parameters.span), begin = blockIdx.y * span;
  Index end = count - begin < span ? count : begin + span;

  States<0> states = no_states<0>();
  Row row;
  if (active) {
    Offsets base = operands.locate<0>(output);
    Index step = team * WIDTH, whole = end - (end - begin) % WIDTH, i = begin + member * WIDTH;
    GPULUA_KEEP_LOOP
    for (; i + (UNROLL - 1) * step < whole; i += UNROLL * step) {
      Loaded<WIDTH> loaded[UNROLL];
      GPULUA_UNROLL
      for (int k = 0; k < UNROLL; k++)
        loaded[k] = fetch<WIDTH>(operands, operands.locate<1>(i + k * step, base));
      absorb<UNROLL, WIDTH, false>(states, operands, loaded, 0, row, i, step);
    }
    if constexpr (UNROLL > 1) {
      for (; i < whole; i += step) {
        Loaded<WIDTH> loaded = fetch<WIDTH>(operands, operands.locate<1>(i, base));
        absorb<1, WIDTH, false>(states, operands, &loaded, 0, row, i, 0);
      }
    }
#if GPULUA_RAGGED
    GPULUA_KEEP_LOOP
    for (i = whole + member; i < end; i += team) {
      Loaded<1> loaded = fetch<1>(operands, operands.locate<1>(i, base));
      absorb<1, 1, false>(states, operands, &loaded, 0, row, i, 0);
    }
#endif
  }

#if GPULUA_SPLITS
  // A loop, so that the compiler sees one copy of the merge.
  GPULUA_KEEP_LOOP
  for (unsigned splits = gridDim.y;; splits = 1) {
    merge_in_team(states, team);
    if (splits == 1) break;
    States<0> *slots = static_cast<States<0> *>(parameters.partials) + output * splits;
    if (leads) {
      slots[blockIdx.y] = states;
      __threadfence();
    }
    if (!is_last_block(parameters.tickets)) return;
    states = no_states<0>();
    constexpr int BATCH = batch_for(sizeof states, HAS_FEW_BLOCKS ? 4 : 8);
    GPULUA_KEEP_LOOP
    for (unsigned first = member; active && first < splits; first += BATCH * team) {
      States<0> parts[BATCH];
      GPULUA_UNROLL
      for (int k = 0; k < BATCH; k++)
        parts[k] = slots[first + k * team < splits ? first + k * team : first];
      GPULUA_UNROLL
      for (int k = 0; k < BATCH; k++)
        if (first + k * team < splits) merge(states, parts[k]);
    }
  }
#else
  merge_in_team(states, team);
#endif
  if (!leads) return;
  finish(states, operands, row);
  store(operands, fetch<1>(operands, operands.locate<0>(output)), row);
}

} // namespace gpulua

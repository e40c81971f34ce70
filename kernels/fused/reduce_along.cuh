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
  constexpr int PHASE = 0;
  unsigned team = blockDim.x, member = threadIdx.x;
  Index output = Index(blockIdx.x) * blockDim.y + threadIdx.y;
  bool active = output < Index(parameters.outputs), leads = active && member == 0;
  Index begin = 0, end = Index(parameters.count);
#if GPULUA_SPLITS
  begin = blockIdx.y * Index(parameters.span);
  if (end - begin > Index(parameters.span)) end = begin + Index(parameters.span);
#endif

  States<0> states = no_states<0>();
  Loaded<1> one[1];
  Offsets base = {};
  GPULUA_MOVE(base, 0, output);
  if (active) {
    Index step = team * WIDTH, whole = end - end % WIDTH, i = begin + member * WIDTH;
    Loaded<WIDTH> loaded[UNROLL];
#if GPULUA_UNROLLS
    GPULUA_KEEP_LOOP
    for (; i + (UNROLL - 1) * step < whole; i += UNROLL * step) {
      GPULUA_UNROLL
      for (int k = 0; k < UNROLL; k++) GPULUA_LOAD(WIDTH, loaded[k], base, 1, i + k * step);
      GPULUA_ABSORB(GPULUA_LIFT_TERM, states, UNROLL, WIDTH, loaded, 0, i, step);
    }
#endif
    GPULUA_KEEP_LOOP
    for (; i < whole; i += step) {
      GPULUA_LOAD(WIDTH, loaded[0], base, 1, i);
      GPULUA_ABSORB(GPULUA_LIFT_TERM, states, 1, WIDTH, loaded, 0, i, 0);
    }
#if GPULUA_RAGGED
    GPULUA_KEEP_LOOP
    for (i = whole + member; i < end; i += team) {
      GPULUA_LOAD(1, one[0], base, 1, i);
      GPULUA_ABSORB(GPULUA_LIFT_TERM, states, 1, 1, one, 0, i, 0);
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
      GPULUA_UNROLL
      for (int k = 0; k < BATCH; k++) {
        States<0> other = no_states<0>();
        if (first + k * team < splits) other = slots[first + k * team];
        GPULUA_REDUCTIONS(GPULUA_MERGE_STATE)
      }
    }
  }
#else
  merge_in_team(states, team);
#endif
  if (!leads) return;
  Row row;
  GPULUA_FINISH();
  one->at = base;
  GPULUA_FETCH(1, one[0], 0);
  GPULUA_STORE_ONE(one[0]);
}

} // namespace gpulua

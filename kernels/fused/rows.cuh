// Runs every phase of a program on rows that stay in registers, UNROLL vectors to a thread, so that
// memory is read once. Part 0 numbers the rows and part 1 runs along them. A row's team is part of
// a warp, a block, or with GPULUA_CLUSTERED a cluster of blocks.
#pragma once

#include "fused/results.cuh"
#include "fused/shuffles.cuh"

namespace gpulua {

#if GPULUA_CLUSTERED
#define GPULUA_CLUSTER_SHAPE __cluster_dims__(ROW_CLUSTER, 1, 1)
constexpr unsigned BLOCKS = ROW_CLUSTER;

GPULUA_INLINE void cluster_arrive() {
  asm volatile("barrier.cluster.arrive.aligned;" ::: "memory");
}
GPULUA_INLINE void cluster_wait() { asm volatile("barrier.cluster.wait.aligned;" ::: "memory"); }

// Each block writes its states to the shared memory of all, so none reads from one that has ended.
template <int PHASE> GPULUA_INLINE void merge_in_cluster(States<PHASE> &states) {
  __shared__ States<PHASE> inbox[BLOCKS];
  if (PHASE == 0) cluster_wait(); // for every block to have started
  if (threadIdx.x < BLOCKS) {
    States<PHASE> *slot = inbox + blockIdx.x % BLOCKS;
    asm("mapa.u64 %0, %0, %1;" : "+l"(slot) : "r"(threadIdx.x));
    *slot = states;
  }
  cluster_arrive();
  cluster_wait();
  states = inbox[threadIdx.x % BLOCKS];
  merge_in_warp(states, BLOCKS);
}
#else
#define GPULUA_CLUSTER_SHAPE
constexpr unsigned BLOCKS = 1;
#endif

// Runs this phase and the later ones on one thread's share of a row.
template <int PHASE>
GPULUA_INLINE void reduce_share(const Operands &operands, Loaded<WIDTH> *held, Row &row,
                                Index first, Index step, Index count, unsigned width) {
  States<PHASE> states = no_states<PHASE>();
  GPULUA_ABSORB(GPULUA_LIFT_OR_BLANK, states, UNROLL, WIDTH, held, 0, first, step);
  merge_in_team(states, width);
#if GPULUA_CLUSTERED
  merge_in_cluster(states);
#endif
  GPULUA_FINISH();
  if constexpr (PHASE + 1 < PHASES)
    reduce_share<PHASE + 1>(operands, held, row, first, step, count, width);
}

__global__ void GPULUA_CLUSTER_SHAPE __launch_bounds__(THREADS)
    rows(Operands operands, RowParameters parameters) {
  await_last_kernel();
#if GPULUA_CLUSTERED
  cluster_arrive();
#endif
  unsigned member = blockIdx.x % BLOCKS * blockDim.x + threadIdx.x;
  Index number = Index(blockIdx.x / BLOCKS) * blockDim.y + threadIdx.y;
  bool active = number < Index(parameters.rows);

  Offsets base = {};
  GPULUA_MOVE(base, 0, active ? number : Index(parameters.rows) - 1);
  Index first = member * WIDTH, step = BLOCKS * blockDim.x * WIDTH, count = Index(parameters.count);
  Loaded<WIDTH> held[UNROLL];
  // Past the end it loads the first vector, which keeps the loads free of branches.
  GPULUA_UNROLL
  for (int k = 0; k < UNROLL; k++) {
    Index i = first + k * step;
    GPULUA_LOAD(WIDTH, held[k], base, 1, i < count ? i : 0);
  }
  Row row;
  reduce_share<0>(operands, held, row, first, step, count, parameters.width);
  if (!active) return;

#if GPULUA_PER_ROW
  if (member > 0) return;
  Loaded<1> one;
  one.at = base;
  GPULUA_FETCH(1, one, 0);
  GPULUA_STORE_ONE(one);
#else
    // Inputs that no reduction needs are loaded only now, to spare registers. Where they are few,
    // it is better to have waited for them already.
#define GPULUA_IS_HELD(id, Type, group, is_held) &&is_held
#define GPULUA_REFRESH(id, Type, group, is_held)                                                   \
  if (!is_held) held[k].x##id = fresh.x##id;
  if constexpr (!(true GPULUA_INPUTS(GPULUA_IS_HELD)) && (UNROLL > 1 || ADDRESSES > 8)) {
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++) {
      Loaded<WIDTH> fresh;
      fresh.at = held[k].at;
      GPULUA_FETCH(WIDTH, fresh, 0);
      GPULUA_INPUTS(GPULUA_REFRESH)
    }
  }
  GPULUA_UNROLL
  for (int k = 0; k < UNROLL; k++) {
    if (first + k * step >= count) return;
    // Found again, since that takes fewer instructions than keeping it or choosing it as above.
    held[k].at = base;
    GPULUA_MOVE(held[k].at, 1, first + k * step);
    GPULUA_STORE(held[k]);
  }
#endif
}

} // namespace gpulua

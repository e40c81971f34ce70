// Runs every phase of a program on rows that stay in registers, UNROLL vectors to a thread, so that
// memory is read once. Part 0 numbers the rows and part 1 runs along them. A row's team is part of
// a warp, a block, or with GPULUA_CLUSTERED a cluster of blocks.
#pragma once

#include "fused/results.cuh"
#include "fused/states.cuh"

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

constexpr bool HOLDS_ALL = UNROLL == 1 && ADDRESSES <= 8;

// One thread's share of a row.
struct Share {
  Offsets base;
  Index first, step, count;
  Loaded<WIDTH> held[UNROLL];
  Row row;

  // Past the end it loads the first vector, which keeps the loads free of branches.
  GPULUA_INLINE Loaded<WIDTH> load(const Operands &operands, int k) const {
    Index i = first + k * step;
    return fetch<WIDTH>(operands, operands.locate<1>(i < count ? i : 0, base));
  }

  template <int PHASE> GPULUA_INLINE void reduce(const Operands &operands, unsigned team) {
    States<PHASE> states = no_states<PHASE>();
    absorb<UNROLL, WIDTH, true>(states, operands, held, 0, row, first, step, count);
    merge_in_team(states, team);
#if GPULUA_CLUSTERED
    merge_in_cluster(states);
#endif
    finish(states, operands, row);
    if constexpr (PHASE + 1 < PHASES) reduce<PHASE + 1>(operands, team);
  }

  // Inputs that no reduction needs are loaded only now, to spare registers. Where they are few, it
  // is better to have waited for them already.
  GPULUA_INLINE void store_elements(const Operands &operands) {
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++) {
      Loaded<WIDTH> fresh = load(operands, k);
#define GPULUA_REFRESH(id, Type, group, is_held)                                                   \
  if (!is_held && !HOLDS_ALL) held[k].x##id = fresh.x##id;
      GPULUA_INPUTS(GPULUA_REFRESH)
    }
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++)
      if (first + k * step < count) store(operands, held[k], row);
  }
};

__global__ void GPULUA_CLUSTER_SHAPE __launch_bounds__(THREADS)
    rows(Operands operands, RowParameters parameters) {
  await_last_kernel();
#if GPULUA_CLUSTERED
  cluster_arrive();
#endif
  unsigned team = parameters.team, lane = team > 32 ? 0 : threadIdx.x >> (__ffs(team) - 1);
  unsigned member = threadIdx.x - lane * team + blockIdx.x % BLOCKS * team;
  Index number = Index(blockIdx.x / BLOCKS) * parameters.lanes + lane;
  bool active = number < Index(parameters.rows);

  Share share;
  share.base = operands.locate<0>(active ? number : Index(parameters.rows) - 1);
  share.first = member * WIDTH;
  share.step = BLOCKS * team * WIDTH;
  share.count = Index(parameters.count);
  GPULUA_UNROLL
  for (int k = 0; k < UNROLL; k++) share.held[k] = share.load(operands, k);
  share.reduce<0>(operands, team);

  if (!active) return;
  if constexpr (!PER_ROW)
    share.store_elements(operands);
  else if (member == 0)
    store(operands, fetch<1>(operands, share.base), share.row);
}

} // namespace gpulua

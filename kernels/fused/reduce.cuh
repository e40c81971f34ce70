// Runs one phase of reductions, and stores what follows from them; src/fuse/reduce_launch.c
// describes the geometry. Part 0 holds the kept axes and part 1 the reduced ones. With ACROSS,
// neighbouring threads, and the lanes of a vector, belong to different outputs; without, to one.
#pragma once

#include "fused/results.cuh"
#include "fused/states.cuh"

namespace gpulua {

template <bool ACROSS> struct Team {
  typedef States<0> State;
  static constexpr int OUTPUTS = ACROSS ? WIDTH : 1, LANES = ACROSS ? 1 : WIDTH;

  unsigned size, lanes, member;
  State states[OUTPUTS];

  GPULUA_INLINE void reset() {
    GPULUA_UNROLL
    for (int o = 0; o < OUTPUTS; o++) states[o] = no_states<0>();
  }

  // Takes in COUNT vectors, `step` apart, of N elements along the reduced axis.
  template <int COUNT, int N>
  GPULUA_INLINE void take(const Operands &operands, const Offsets &base, Index first, Index step) {
    Loaded<N * OUTPUTS> loaded[COUNT];
    Row none;
    GPULUA_UNROLL
    for (int k = 0; k < COUNT; k++)
      loaded[k] = fetch<N * OUTPUTS>(operands, operands.locate<1>(first + k * step, base));
    GPULUA_UNROLL
    for (int o = 0; o < OUTPUTS; o++)
      absorb<COUNT, N, false>(states[o], operands, loaded, o, none, first, step);
  }

  GPULUA_INLINE void read(const Operands &operands, const Offsets &base, Index begin, Index end) {
    Index step = size * LANES, whole = end - (end - begin) % LANES, i = begin + member * LANES;
    GPULUA_KEEP_LOOP
    for (; i + (UNROLL - 1) * step < whole; i += UNROLL * step)
      take<UNROLL, LANES>(operands, base, i, step);
    if constexpr (UNROLL > 1) {
      for (; i < whole; i += step) take<1, LANES>(operands, base, i, 0);
    }
    if constexpr (GPULUA_RAGGED) {
      GPULUA_KEEP_LOOP
      for (i = whole + member; i < end; i += size) take<1, 1>(operands, base, i, 0);
    }
  }

  // Leaves each team's result with its member 0. Every thread of the block calls this.
  GPULUA_INLINE void join() {
    if constexpr (ACROSS) {
      // As many outputs share each barrier as fit in a little shared memory.
      constexpr int FIT = sizeof(State) > 32   ? 1
                          : sizeof(State) > 16 ? 2
                          : sizeof(State) > 8  ? 4
                                               : 8;
      constexpr int AT_ONCE = OUTPUTS < FIT ? OUTPUTS : FIT;
      __shared__ State board[AT_ONCE][REDUCE_THREADS];
      if (size == 1) return;
      GPULUA_UNROLL
      for (int first = 0; first < OUTPUTS; first += AT_ONCE) {
        GPULUA_KEEP_LOOP
        for (unsigned left = size; left > 1; left = (left + 1) / 2) {
          unsigned half = (left + 1) / 2;
          if (member >= half && member < left) {
            GPULUA_UNROLL
            for (int o = 0; o < AT_ONCE; o++) board[o][threadIdx.x] = states[first + o];
          }
          __syncthreads();
          if (member + half < left) {
            GPULUA_UNROLL
            for (int o = 0; o < AT_ONCE; o++)
              merge(states[first + o], board[o][threadIdx.x + half * lanes]);
          }
        }
        __syncthreads();
      }
    } else {
      merge_in_team(states[0], size);
    }
  }

  GPULUA_INLINE void publish(Words<State> *slots) const {
    GPULUA_UNROLL
    for (int o = 0; o < OUTPUTS; o++) slots[o].value = states[o];
    __threadfence();
  }

  // Takes in what the blocks published, several loads at a time, from past this processor's cache.
  GPULUA_INLINE void collect(const Words<State> *slots, uint64 stride, unsigned count) {
    constexpr int BATCH = sizeof states > 64 ? 1 : sizeof states > 8 ? 2 : 8;
    GPULUA_KEEP_LOOP
    for (unsigned first = member; first < count; first += BATCH * size) {
      Words<State> parts[BATCH][OUTPUTS];
      GPULUA_UNROLL
      for (int k = 0; k < BATCH * OUTPUTS; k++) {
        unsigned split = first + k / OUTPUTS * size;
        const unsigned *words = slots[(split < count ? split : first) * stride + k % OUTPUTS].words;
        GPULUA_UNROLL
        for (int w = 0; w < Words<State>::COUNT; w++)
          parts[k / OUTPUTS][k % OUTPUTS].words[w] = __ldcg(words + w);
      }
      GPULUA_UNROLL
      for (int k = 0; k < BATCH * OUTPUTS; k++)
        if (first + k / OUTPUTS * size < count)
          merge(states[k % OUTPUTS], parts[k / OUTPUTS][k % OUTPUTS].value);
    }
  }
};

// Whether this block is the last of its column of the grid to get here. That one resets the ticket.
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

template <bool ACROSS>
__global__ void __launch_bounds__(REDUCE_THREADS)
    reduce(Operands operands, ReduceParameters parameters) {
  await_last_kernel();
  typedef Team<ACROSS> Threads;
  Threads team;
  team.size = parameters.team;
  team.lanes = parameters.lanes;
  team.member = ACROSS ? threadIdx.x / team.lanes : threadIdx.x & (team.size - 1);
  unsigned lane = ACROSS ? threadIdx.x % team.lanes : threadIdx.x >> (__ffs(team.size) - 1);
  Index output = (Index(blockIdx.x) * team.lanes + lane) * Threads::OUTPUTS;
  bool active = output < Index(parameters.outputs), leads = active && team.member == 0;

  team.reset();
  Index count = Index(parameters.count), span = Index(parameters.span), begin = blockIdx.y * span;
  Index end = count - begin < span ? count : begin + span;
  if (active) team.read(operands, operands.locate<0>(output), begin, end);

#if GPULUA_SPLITS
  // A loop, so that the compiler sees one copy of the join.
  GPULUA_KEEP_LOOP
  for (unsigned splits = gridDim.y;; splits = 1) {
    team.join();
    if (splits == 1) break;
    auto *slots = static_cast<Words<States<0>> *>(parameters.partials) + output;
    if (leads) team.publish(slots + blockIdx.y * parameters.outputs);
    if (!is_last_block(parameters.tickets)) return;
    team.reset();
    if (active) team.collect(slots, parameters.outputs, splits);
  }
#else
  team.join();
#endif
  if (!leads) return;
  GPULUA_UNROLL
  for (int o = 0; o < Threads::OUTPUTS; o++) {
    Row row;
    finish(team.states[o], operands, row);
    store(operands, fetch<1>(operands, operands.locate<0>(output + o)), row);
  }
}

} // namespace gpulua

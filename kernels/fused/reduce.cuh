// Reduces an expression; src/fuse/reduce_launch.c describes the geometry. Part 0 holds the kept
// axes and part 1 the reduced ones. With ACROSS, neighbouring threads, and the lanes of a vector,
// belong to different outputs; without, to the same one.
#pragma once

#include "fused/reducers.cuh"

namespace gpulua {

// A state as words, for shuffles and for loads that must not come from a stale cache.
template <class State> union Words {
  static constexpr int COUNT = (sizeof(State) + 3) / 4;
  State state;
  unsigned words[COUNT];
};

template <class Reducer, bool ACROSS> struct Team {
  typedef typename Reducer::State State;
  typedef typename Reducer::Partial Partial;
  static constexpr int OUTPUTS = ACROSS ? WIDTH : 1, ALONG = ACROSS ? 1 : WIDTH;

  unsigned size, lanes, member;
  State states[OUTPUTS];

  GPULUA_INLINE void reset() {
    GPULUA_UNROLL
    for (int o = 0; o < OUTPUTS; o++) states[o] = Reducer::identity();
  }

  template <int N> static GPULUA_INLINE Partial pairwise(const Partial *partials) {
    if constexpr (N == 1)
      return partials[0];
    else
      return Reducer::combine(pairwise<N / 2>(partials), pairwise<N / 2>(partials + N / 2));
  }

  // Takes in COUNT vectors, `step` apart, of N elements along the reduced axis.
  template <int COUNT, int N>
  GPULUA_INLINE void absorb(const Source &source, const Offsets &base, Index first, Index step) {
    Loaded<N * OUTPUTS> loaded[COUNT];
    GPULUA_UNROLL
    for (int k = 0; k < COUNT; k++)
      loaded[k] = source.fetch<N * OUTPUTS>(source.locate<1>(first + k * step, base));
    GPULUA_UNROLL
    for (int o = 0; o < OUTPUTS; o++) {
      Partial partials[COUNT * N];
      GPULUA_UNROLL
      for (int k = 0; k < COUNT * N; k++)
        partials[k] = Reducer::lift(widen(source.compute(loaded[k / N], o + k % N)),
                                    first + k / N * step + k % N);
      states[o] = Reducer::absorb(states[o], pairwise<COUNT * N>(partials));
    }
  }

  GPULUA_INLINE void read(const Source &source, const Offsets &base, Index begin, Index end) {
    Index step = size * ALONG, whole = end - (end - begin) % ALONG, i = begin + member * ALONG;
    for (; i + (UNROLL - 1) * step < whole; i += UNROLL * step)
      absorb<UNROLL, ALONG>(source, base, i, step);
    for (; i < whole; i += step) absorb<1, ALONG>(source, base, i, 0);
    if constexpr (ALONG > 1)
      for (i = whole + member; i < end; i += size) absorb<1, 1>(source, base, i, 0);
  }

  // Within a warp; `width` is a power of two.
  static GPULUA_INLINE State shuffle_merge(State state, unsigned width) {
    for (unsigned distance = width / 2; distance > 0; distance /= 2) {
      Words<State> other = {state};
      GPULUA_UNROLL
      for (int w = 0; w < other.COUNT; w++)
        other.words[w] = __shfl_down_sync(~0u, other.words[w], distance, width);
      state = Reducer::merge(state, other.state);
    }
    return state;
  }

  // Leaves each team's result with its member 0. Every thread of the block calls this.
  GPULUA_INLINE void merge() {
    __shared__ State board[REDUCE_THREADS];
    if (size == 1) return;
    if constexpr (ACROSS) {
      GPULUA_UNROLL
      for (int o = 0; o < OUTPUTS; o++) {
        for (unsigned left = size; left > 1; left = (left + 1) / 2) {
          unsigned half = (left + 1) / 2;
          if (member >= half && member < left) board[threadIdx.x] = states[o];
          __syncthreads();
          if (member + half < left)
            states[o] = Reducer::merge(states[o], board[threadIdx.x + half * lanes]);
        }
        __syncthreads();
      }
    } else {
      states[0] = shuffle_merge(states[0], size < 32 ? size : 32);
      if (size <= 32) return;
      unsigned warp = threadIdx.x / 32, warps = size / 32;
      if (threadIdx.x % 32 == 0) board[warp] = states[0];
      __syncthreads();
      if (member < 32) states[0] = shuffle_merge(board[warp + member % warps], warps);
    }
  }

  GPULUA_INLINE void publish(Words<State> *slots) const {
    GPULUA_UNROLL
    for (int o = 0; o < OUTPUTS; o++) slots[o].state = states[o];
    __threadfence();
  }

  // Takes in what the blocks published, several loads at a time, from past this processor's cache.
  GPULUA_INLINE void collect(const Words<State> *slots, uint64 stride, unsigned count) {
    constexpr int BATCH = OUTPUTS > 4 ? 1 : 8 / OUTPUTS;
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
          states[k % OUTPUTS] =
              Reducer::merge(states[k % OUTPUTS], parts[k / OUTPUTS][k % OUTPUTS].state);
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

template <class Reducer, bool ACROSS>
__global__ void __launch_bounds__(REDUCE_THREADS)
    reduce(Source source, ReduceParameters parameters) {
  typedef Team<Reducer, ACROSS> Threads;
  Threads team;
  team.size = parameters.team;
  team.lanes = parameters.lanes;
  team.member = ACROSS ? threadIdx.x / team.lanes : threadIdx.x & (team.size - 1);
  unsigned lane = ACROSS ? threadIdx.x % team.lanes : threadIdx.x >> (__ffs(team.size) - 1);
  Index output = (Index(blockIdx.x) * team.lanes + lane) * Threads::OUTPUTS;
  bool active = output < Index(parameters.outputs), leads = active && team.member == 0;

  team.reset();
  Index count = Index(parameters.count), span = Index(parameters.span), begin = blockIdx.y * span;
  if (active)
    team.read(source, source.locate<0>(output), begin, count - begin < span ? count : begin + span);
  team.merge();

  if (gridDim.y > 1) {
    auto *slots = static_cast<Words<typename Reducer::State> *>(parameters.partials) + output;
    if (leads) team.publish(slots + blockIdx.y * parameters.outputs);
    if (!is_last_block(parameters.tickets)) return;
    team.reset();
    if (active) team.collect(slots, parameters.outputs, gridDim.y);
    team.merge();
  }
  if (!leads) return;
  GPULUA_UNROLL
  for (int o = 0; o < Threads::OUTPUTS; o++)
    static_cast<Output *>(parameters.output)[source.locate<0>(output + o).of[0]] =
        Reducer::finish(team.states[o], parameters);
}

} // namespace gpulua

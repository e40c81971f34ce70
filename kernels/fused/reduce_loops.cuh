// The work of reduce_along.cuh on a device with few threads. A block is one thread, which takes a
// span of the reduced axes for `lanes` outputs. With ACROSS, neighbours in memory belong to
// different ones.
#pragma once

#include "element.cuh"
#include "fused/chunks.cuh"
#include "fused/results.cuh"

namespace gpulua {

constexpr int PHASE = 0;

// Keeps each word of a state beside that of the next state, so that a vector holds several.
template <class State> struct Tile {
  typedef typename reducing::Choice<alignof(State) == 8 && (sizeof(State) > 8), uint64, State>::Type
      Word;
  static constexpr int COUNT = sizeof(State) / sizeof(Word);
  struct Parts {
    Word words[COUNT];
  };
  alignas(32) Word words[COUNT][REDUCE_TILE];

  State get(Offset k) const {
    Parts parts;
#pragma GCC unroll 8
    for (int w = 0; w < COUNT; w++) parts.words[w] = words[w][k];
    return bit_cast<State>(parts);
  }
  void set(Offset k, State state) {
    Parts parts = bit_cast<Parts>(state);
#pragma GCC unroll 8
    for (int w = 0; w < COUNT; w++) words[w][k] = parts.words[w];
  }
};

// Reduces a span for `width` neighbouring outputs, and calls deliver(output, states) for each.
template <class Deliver>
void reduce_across(const Operands &operands, Index first, int width, Index begin, Index end,
                   Deliver deliver) {
#define GPULUA_TILE(id, phase, scale)                                                              \
  Tile<Reducer##id::State> tile##id;                                                               \
  for (int k = 0; k < width; k++) tile##id.set(k, Reducer##id::identity());
#define GPULUA_TAKE(id, ...)                                                                       \
  auto partial##id = Reducer##id::lift(__VA_ARGS__, i);                                            \
  tile##id.set(k, Reducer##id::absorb<1>(tile##id.get(k), &partial##id));
#define GPULUA_GET(id, phase, scale) states.s##id = tile##id.get(k);
  GPULUA_REDUCTIONS(GPULUA_TILE)
  for (Index i = begin; i < end; i++) {
    Offsets base = {};
    GPULUA_MOVE(base, 1, i);
    walk<0>(operands, base, first, width,
            [&](const Loaded<1> &loaded, Offset k) { GPULUA_TERMS(GPULUA_TAKE, loaded, 0) });
  }
  for (int k = 0; k < width; k++) {
    States<0> states;
    GPULUA_REDUCTIONS(GPULUA_GET)
    deliver(first + k, states);
  }
}

// Not inlined, since two copies would take longer to compile than the calls take to run.
__attribute__((noinline)) static void store_output(const Operands &operands, Index output,
                                                   const States<0> &states) {
  Row row;
  GPULUA_FINISH();
  Loaded<1> one;
  GPULUA_LOAD(1, one, {}, 0, output);
  GPULUA_STORE_ONE(one);
}

template <bool ACROSS>
__global__ __attribute__((flatten)) void reduce_loops(Operands operands,
                                                      ReduceParameters parameters) {
  await_last_kernel();
  Index first = Index(blockIdx.x) * parameters.lanes;
  Index last = op_minimum<uint64>(first + parameters.lanes, parameters.outputs);
  Index begin = blockIdx.y * parameters.span;
  Index end = op_minimum<uint64>(begin + parameters.span, parameters.count);
  auto *partials = static_cast<States<0> *>(parameters.partials);
  auto deliver = [&](Index output, const States<0> &states) {
    if (gridDim.y == 1)
      store_output(operands, output, states);
    else
      partials[output * uint64(gridDim.y) + blockIdx.y] = states;
  };
  if constexpr (ACROSS) {
    reduce_across(operands, first, int(last - first), begin, end, deliver);
  } else {
    for (Index output = first; output < last; output++) {
      States<0> states = no_states<0>();
      Offsets base = {};
      GPULUA_MOVE(base, 0, output);
      absorb_span(states, operands, base, begin, end, Row());
      deliver(output, states);
    }
  }
  // The last block of each column of the grid merges the spans, in their order.
  if (gridDim.y == 1) return;
  __threadfence();
  if (atomicAdd(&parameters.tickets[blockIdx.x], 1) != gridDim.y - 1) return;
  parameters.tickets[blockIdx.x] = 0;
  __threadfence();
  for (Index output = first; output < last; output++) {
    States<0> states = no_states<0>();
    for (unsigned split = 0; split < gridDim.y; split++)
      merge(states, partials[output * uint64(gridDim.y) + split]);
    store_output(operands, output, states);
  }
}

} // namespace gpulua

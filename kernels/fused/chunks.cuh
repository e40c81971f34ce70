// Reduces along memory on a device with few threads. One loop computes a chunk of terms and others
// combine them, since the host's compiler can vectorise each of those alone.
#pragma once

#include "fused/reducers/positions.cuh"
#include "fused/reducers/sums.cuh"
#include "fused/reducers/truths.cuh"
#include "fused/states.cuh"
#include "fused/walk.cuh"

namespace gpulua {

// A handful is several vectors, but few enough that a product of fractions cannot underflow.
constexpr int CHUNK = 512, HANDFUL = 64;

// Holds what Rule lifts from each term, as T.
template <class Rule, class T = typename Rule::Partial> struct Lifted {
  alignas(32) T partials[CHUNK];

  template <class Element> void put(Offset k, Element x) { partials[k] = Rule::lift(x, 0); }
  void pad(int count) {
    for (int k = count; k < ((count + HANDFUL - 1) & -HANDFUL); k++) partials[k] = Rule::blank();
  }
};

template <class Reducer> struct Chunk : Lifted<Reducer> {
  void add_to(typename Reducer::State &state, int count, Index) {
    this->pad(count);
    for (int k = 0; k < count; k += HANDFUL)
      state = Reducer::template absorb<HANDFUL>(state, this->partials + k);
  }
};

// For reducers that lose nothing by keeping a chunk's partial results as T.
template <class Reducer, class T> struct ExactChunk : Lifted<Reducer, T> {
  void add_to(typename Reducer::State &state, int count, Index) {
    this->pad(count);
    T columns[HANDFUL];
    for (int k = 0; k < HANDFUL; k++) columns[k] = this->partials[k];
    for (int start = HANDFUL; start < count; start += HANDFUL)
#pragma GCC unroll 8
      for (int k = 0; k < HANDFUL; k++)
        columns[k] = Reducer::combine(columns[k], this->partials[start + k]);
    typename Reducer::Partial handful[HANDFUL];
    for (int k = 0; k < HANDFUL; k++) handful[k] = columns[k];
    state = Reducer::template absorb<HANDFUL>(state, handful);
  }
};

template <class Element, class Output, bool GREATEST>
struct Chunk<reducing::Extreme<Element, Output, GREATEST>>
    : ExactChunk<reducing::Extreme<Element, Output, GREATEST>, Element> {};
template <class Element, bool EVERY>
struct Chunk<reducing::Truth<Element, EVERY>>
    : ExactChunk<reducing::Truth<Element, EVERY>, unsigned char> {};
template <class Output, bool MEAN>
struct Chunk<reducing::Summing<bool, Output, MEAN>>
    : ExactChunk<reducing::Summing<bool, Output, MEAN>, unsigned char> {};

// A position is looked for only in a chunk that beats all before it.
template <class Element, bool GREATEST>
struct Chunk<reducing::Position<Element, GREATEST>>
    : Chunk<reducing::Extreme<Element, Element, GREATEST>> {
  typedef reducing::Position<Element, GREATEST> Position;
  typedef reducing::Extreme<Element, Element, GREATEST> Extreme;

  void add_to(typename Position::Best &best, int count, Index first) {
    Element extreme = Extreme::blank();
    Chunk<Extreme>::add_to(extreme, count, first);
    if (best.position != Position::blank().position && !Position::beats(extreme, best.value))
      return;
    int found = CHUNK;
    for (int k = 0; k < count; k++) {
      Element x = this->partials[k];
      found = op_minimum(found, (x == extreme) | (x != x) ? k : CHUNK);
    }
    best = {extreme, first + found};
  }
};

// Takes in the elements of part 1 from `begin` up to `end`.
template <int PHASE>
void absorb_span(States<PHASE> &states, const Operands &operands, const Offsets &base, Index begin,
                 Index end, const Row &row) {
#define GPULUA_CHUNK(id, phase, scale) Chunk<Reducer##id> chunk##id;
#define GPULUA_PUT(id, ...) chunk##id.put(k, __VA_ARGS__);
#define GPULUA_ADD(id, phase, scale)                                                               \
  if constexpr (phase == PHASE) chunk##id.add_to(states.s##id, count, first);
  GPULUA_REDUCTIONS(GPULUA_CHUNK)
  for (Index first = begin; first < end; first += CHUNK) {
    int count = int(op_minimum<Index>(end - first, CHUNK));
    walk<1>(operands, base, first, count,
            [&](const Loaded<1> &loaded, Offset k) { GPULUA_TERMS(GPULUA_PUT, loaded, 0) });
    GPULUA_REDUCTIONS(GPULUA_ADD)
  }
}

} // namespace gpulua

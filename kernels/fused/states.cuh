// The reductions of one phase, which need only the results of earlier phases, treated as one.
// The generated text before this file declares:
//   Terms, terms<PHASE>   the value that each reduction takes in, for one lane of a Loaded
//   States<PHASE>         a State for each
//   GPULUA_REDUCTIONS     for each: its id, which names its Reducer type too; its phase; its scale
#pragma once

namespace gpulua {

// A value as words, for shuffles and for loads that must not come from a stale cache.
template <class T> union Words {
  static constexpr int COUNT = (sizeof(T) + 3) / 4;
  T value;
  unsigned words[COUNT];
};

template <int PHASE> GPULUA_INLINE States<PHASE> no_states() {
  States<PHASE> states;
#define GPULUA_RESET(id, phase, scale)                                                             \
  if constexpr (phase == PHASE) states.s##id = Reducer##id::identity();
  GPULUA_REDUCTIONS(GPULUA_RESET)
  return states;
}

template <int PHASE> GPULUA_INLINE void merge(States<PHASE> &states, const States<PHASE> &other) {
#define GPULUA_MERGE(id, phase, scale)                                                             \
  if constexpr (phase == PHASE) states.s##id = Reducer##id::merge(states.s##id, other.s##id);
  GPULUA_REDUCTIONS(GPULUA_MERGE)
}

// Takes in N lanes, from `lane` on, of each of COUNT vectors whose positions are `step` apart.
// With CHECKED, the vectors from position `end` on are left out.
template <int COUNT, int N, bool CHECKED, int PHASE, int LOADED>
GPULUA_INLINE void absorb(States<PHASE> &states, const Operands &operands,
                          const Loaded<LOADED> *loaded, int lane, const Row &row, Index first,
                          Index step, Index end = 0) {
#define GPULUA_PARTIALS(id, phase, scale) typename Reducer##id::Partial partials##id[COUNT * N];
#define GPULUA_LIFT(id, phase, scale)                                                              \
  if constexpr (phase == PHASE)                                                                    \
    partials##id[k] =                                                                              \
        present ? Reducer##id::lift(values.v##id, position + k % N) : Reducer##id::blank();
#define GPULUA_ABSORB(id, phase, scale)                                                            \
  if constexpr (phase == PHASE)                                                                    \
    states.s##id = Reducer##id::template absorb<COUNT * N>(states.s##id, partials##id);
  GPULUA_REDUCTIONS(GPULUA_PARTIALS)
  GPULUA_UNROLL
  for (int k = 0; k < COUNT * N; k++) {
    Index position = first + k / N * step;
    bool present = !CHECKED || position < end;
    Terms values = terms<PHASE>(operands, loaded[k / N], lane + k % N, row);
    GPULUA_REDUCTIONS(GPULUA_LIFT)
  }
  GPULUA_REDUCTIONS(GPULUA_ABSORB)
}

template <int PHASE>
GPULUA_INLINE void finish(const States<PHASE> &states, const Operands &operands, Row &row) {
#define GPULUA_FINISH(id, phase, scale)                                                            \
  if constexpr (phase == PHASE)                                                                    \
    row.r##id = Reducer##id::finish(states.s##id, from_bits<double>(operands.words + scale));
  GPULUA_REDUCTIONS(GPULUA_FINISH)
}

// Gives each of `width` neighbouring threads of a warp, a power of two, all of their states merged.
template <int PHASE> GPULUA_INLINE void merge_in_warp(States<PHASE> &states, unsigned width) {
  GPULUA_KEEP_LOOP
  for (unsigned distance = width / 2; distance > 0; distance /= 2) {
    Words<States<PHASE>> other = {states};
    GPULUA_UNROLL
    for (int w = 0; w < other.COUNT; w++)
      other.words[w] = __shfl_xor_sync(~0u, other.words[w], distance);
    merge(states, other.value);
  }
}

// The same for a team that may be several whole warps. Every thread of the block calls this.
template <int PHASE> GPULUA_INLINE void merge_in_team(States<PHASE> &states, unsigned team) {
  __shared__ States<PHASE> board[32];
  merge_in_warp(states, team < 32 ? team : 32);
  if (team <= 32) return;
  unsigned warp = threadIdx.x / 32, warps = team / 32, width = 2u << (31 - __clz(warps - 1));
  if (threadIdx.x % 32 == 0) board[warp] = states;
  __syncthreads();
  unsigned which = threadIdx.x & (width - 1);
  states = which < warps ? board[(warp & -width) + which] : no_states<PHASE>();
  merge_in_warp(states, width);
}

} // namespace gpulua

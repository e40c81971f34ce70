// The reductions of one phase, which need only the results of earlier phases, treated as one. The
// macros take that phase from PHASE. The generated text before this file declares:
//   GPULUA_TERMS        computes one lane, and gives X each reduction's id and what it takes in
//   States<PHASE>       a State for each
//   GPULUA_REDUCTIONS   for each: its id, which names its Reducer type too; its phase; its scale
#pragma once

namespace gpulua {

#define GPULUA_RESET_STATE(id, phase, scale)                                                       \
  if constexpr (phase == PHASE) states.s##id = Reducer##id::identity();

template <int PHASE> constexpr States<PHASE> no_states() {
  States<PHASE> states = {};
  GPULUA_REDUCTIONS(GPULUA_RESET_STATE)
  return states;
}

#define GPULUA_MERGE_STATE(id, phase, scale)                                                       \
  if constexpr (phase == PHASE) states.s##id = Reducer##id::merge(states.s##id, other.s##id);

template <int PHASE> GPULUA_INLINE void merge(States<PHASE> &states, const States<PHASE> &other) {
  GPULUA_REDUCTIONS(GPULUA_MERGE_STATE)
}

#define GPULUA_DECLARE_PARTIALS(id, phase, scale) Reducer##id::Partial partials##id[HANDFUL];
#define GPULUA_LIFT_TERM(id, ...) partials##id[k] = Reducer##id::lift(__VA_ARGS__, position);
#define GPULUA_LIFT_OR_BLANK(id, ...)                                                              \
  GPULUA_LIFT_TERM(id, __VA_ARGS__)                                                                \
  partials##id[k] = start < count ? partials##id[k] : Reducer##id::blank();
#define GPULUA_ABSORB_PARTIALS(id, phase, scale)                                                   \
  if constexpr (phase == PHASE) into.s##id = Reducer##id::absorb<HANDFUL>(into.s##id, partials##id);

// Takes in N lanes, from `first_lane` on, of each of COUNT vectors whose positions are `step`
// apart. LIFT is GPULUA_LIFT_TERM, or GPULUA_LIFT_OR_BLANK to leave out the vectors from position
// `count`.
#define GPULUA_ABSORB(LIFT, states, COUNT, N, vectors, first_lane, first, step)                    \
  {                                                                                                \
    enum { HANDFUL = COUNT * N };                                                                  \
    GPULUA_REDUCTIONS(GPULUA_DECLARE_PARTIALS)                                                     \
    GPULUA_UNROLL                                                                                  \
    for (int k = 0; k < HANDFUL; k++) {                                                            \
      Index start = first + k / N * step, position = start + k % N;                                \
      int lane = first_lane + k % N;                                                               \
      GPULUA_TERMS(LIFT, vectors[k / N], lane)                                                     \
    }                                                                                              \
    States<PHASE> &into = states;                                                                  \
    GPULUA_REDUCTIONS(GPULUA_ABSORB_PARTIALS)                                                      \
  }

// Gives `row` the results of `states`.
#define GPULUA_FINISH_STATE(id, phase, scale)                                                      \
  if constexpr (phase == PHASE)                                                                    \
    row.r##id = Reducer##id::finish(states.s##id, operands.doubles[scale]);
#define GPULUA_FINISH() GPULUA_REDUCTIONS(GPULUA_FINISH_STATE)

} // namespace gpulua

// The reductions of one phase, which need only the results of earlier phases, treated as one.
// The generated text before this file declares:
//   Terms, terms<PHASE>   the value that each reduction takes in, for one lane of a Loaded
//   States<PHASE>         a State for each
//   GPULUA_REDUCTIONS     for each: its id, which names its Reducer type too; its phase; its scale
#pragma once

namespace gpulua {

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
  if constexpr (phase == PHASE) partials##id[k] = Reducer##id::lift(values.v##id, position + k % N);
#define GPULUA_BLANK(id, phase, scale)                                                             \
  if constexpr (phase == PHASE && CHECKED)                                                         \
    partials##id[k] = position < end ? partials##id[k] : Reducer##id::blank();
#define GPULUA_ABSORB(id, phase, scale)                                                            \
  if constexpr (phase == PHASE)                                                                    \
    states.s##id = Reducer##id::template absorb<COUNT * N>(states.s##id, partials##id);
  GPULUA_REDUCTIONS(GPULUA_PARTIALS)
  GPULUA_UNROLL
  for (int k = 0; k < COUNT * N; k++) {
    Index position = first + k / N * step;
    Terms values = terms<PHASE>(operands, loaded[k / N], lane + k % N, row);
    GPULUA_REDUCTIONS(GPULUA_LIFT)
    GPULUA_REDUCTIONS(GPULUA_BLANK)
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

} // namespace gpulua

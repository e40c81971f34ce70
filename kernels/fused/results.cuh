// Stores what a program computes. The generated text before this file declares:
//   Loaded<N>, fetch<N>   N neighbouring elements of each input that can be read ahead
//   Row                   the results of the reductions
//   Results, results      the value of each output, for one lane of a Loaded
//   GPULUA_INPUTS, GPULUA_OUTPUTS
#pragma once

namespace gpulua {

// Every output is computed before any is stored, since one of them may replace an input.
template <int N>
GPULUA_INLINE void store(const Operands &operands, const Loaded<N> &loaded, const Row &row) {
#define GPULUA_DECLARE(id, Type, group) Vector<Type, N> y##id;
#define GPULUA_PLACE(id, Type, group) y##id.lanes[lane] = values.y##id;
#define GPULUA_STORE(id, Type, group)                                                              \
  *reinterpret_cast<Vector<Type, N> *>(static_cast<Type *>(operands.addresses[id]) +               \
                                       loaded.at.of[group]) = y##id;
  GPULUA_OUTPUTS(GPULUA_DECLARE)
  // GCC tangles a loop of one turn with the branches in it, and vectorises nothing.
  if constexpr (N == 1) {
    constexpr int lane = 0;
    Results values = results(operands, loaded, lane, row);
    GPULUA_OUTPUTS(GPULUA_PLACE)
#if GPULUA_PACKS
  } else if constexpr (N == WIDTH) {
#define GPULUA_PLACE_WORD(id, Type, group) y##id.words[word] = values.y##id.bits;
    GPULUA_UNROLL
    for (int word = 0; word < PACKED_WORDS; word++) {
      PackedResults values = packed_results(operands, loaded, word, row);
      GPULUA_OUTPUTS(GPULUA_PLACE_WORD)
    }
#endif
  } else {
    GPULUA_UNROLL
    for (int lane = 0; lane < N; lane++) {
      Results values = results(operands, loaded, lane, row);
      GPULUA_OUTPUTS(GPULUA_PLACE)
    }
  }
  GPULUA_OUTPUTS(GPULUA_STORE)
#undef GPULUA_DECLARE
#undef GPULUA_PLACE
#undef GPULUA_STORE
}

} // namespace gpulua

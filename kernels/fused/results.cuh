// Stores what a program computes. The generated text before this file declares:
//   Row              the results of the reductions, which the statements take from `row`
//   GPULUA_RESULTS   computes one lane, and gives X the id and the value of each output
//   GPULUA_INPUTS, GPULUA_OUTPUTS
#pragma once

#define GPULUA_DECLARE_OUTPUT(id, Type, group) Vector<Type, LANES> y##id;
#define GPULUA_SET_LANE(id, ...) y##id.lanes[lane] = __VA_ARGS__;
#define GPULUA_SET_WORD(id, ...) y##id.words[lane] = (__VA_ARGS__).bits;
#define GPULUA_WRITE_OUTPUT(id, Type, group)                                                       \
  *(Vector<Type, LANES> *)((Type *)operands.addresses[id] + place.of[group]) = y##id;

// Every output is computed before any is stored, since one of them may replace an input. There is
// no loop over one lane: GCC would tangle it with the branches in it, and vectorise nothing.
#define GPULUA_STORE_BY(RESULTS, SET, TURNS, N, loaded)                                            \
  {                                                                                                \
    enum { LANES = N };                                                                            \
    GPULUA_OUTPUTS(GPULUA_DECLARE_OUTPUT)                                                          \
    int lane = 0;                                                                                  \
    GPULUA_UNROLL                                                                                  \
    do {                                                                                           \
      RESULTS(SET, loaded, lane)                                                                   \
    } while (TURNS > 1 && ++lane < TURNS);                                                         \
    const Offsets &place = loaded.at;                                                              \
    GPULUA_OUTPUTS(GPULUA_WRITE_OUTPUT)                                                            \
  }

// For a Loaded<1>, and for a Loaded<WIDTH>.
#define GPULUA_STORE_ONE(loaded) GPULUA_STORE_BY(GPULUA_RESULTS, GPULUA_SET_LANE, 1, 1, loaded)
#if GPULUA_PACKS
#define GPULUA_STORE(loaded)                                                                       \
  GPULUA_STORE_BY(GPULUA_PACKED_RESULTS, GPULUA_SET_WORD, PACKED_WORDS, WIDTH, loaded)
#else
#define GPULUA_STORE(loaded) GPULUA_STORE_BY(GPULUA_RESULTS, GPULUA_SET_LANE, WIDTH, WIDTH, loaded)
#endif

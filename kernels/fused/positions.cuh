// Positions that are no linear function of a kernel's own: those of pads, rolls, joins and gathers.
#pragma once

#include "math.cuh"

namespace gpulua {

GPULUA_INLINE bool is_inside(Offset position, Offset length) {
  return Index(position) < Index(length);
}

// Brings a position back into an axis. Outside it, PAD_CONSTANT gives 0, whose value is not used.
template <int MODE> GPULUA_INLINE Offset fold(Offset position, Offset length) {
  constexpr int RULE = MODE & ~PAD_FAR, SKIPPED = RULE == PAD_REFLECT;
  if constexpr (RULE == PAD_CONSTANT) {
    return is_inside(position, length) ? position : 0;
  } else if constexpr (RULE == PAD_EDGE) {
    return position < 0 ? 0 : position < length ? position : length - 1;
  } else if constexpr (MODE & PAD_FAR) {
    Offset period = RULE == PAD_WRAP ? length : 2 * (length - SKIPPED), rest = position % period;
    return fold<RULE>(rest < 0 ? rest + period : rest, length);
  } else if constexpr (RULE == PAD_WRAP) {
    return position + (position < 0 ? length : position < length ? 0 : -length);
  } else {
    if (position < 0) return SKIPPED - 1 - position;
    return position < length ? position : 2 * length - 1 - SKIPPED - position;
  }
}

// N elements of an aligned row, from any position on. They lie in two aligned vectors.
template <int MODE, int N, class T>
GPULUA_INLINE Vector<T, N> read_shifted(const T *row, Offset position, Offset length) {
  Vector<T, N> halves[2] = {GPULUA_READ(T, N, row + fold<MODE>(position & -N, length)),
                            GPULUA_READ(T, N, row + fold<MODE>((position + N - 1) & -N, length))};
  unsigned bytes = unsigned(position & (N - 1)) * sizeof(T);
  constexpr int COUNT = (sizeof halves + 3) / 4;
  unsigned words[COUNT + 1] = {};
  memcpy(words, halves, sizeof halves);
  GPULUA_UNROLL
  for (int jump = COUNT / 4; jump > 0; jump /= 2) {
    GPULUA_UNROLL
    for (int w = 0; w + jump < COUNT; w++) words[w] = bytes & 4 * jump ? words[w + jump] : words[w];
  }
  if constexpr (sizeof(T) < 4) {
    GPULUA_UNROLL
    for (int w = 0; w < COUNT; w++) words[w] = __funnelshift_r(words[w], words[w + 1], 8 * bytes);
  }
  memcpy(halves, words, sizeof halves[0]);
  return halves[0];
}

// A script's position, from 1 or from the end, as one from 0. A bad one is reported, and gives -1.
template <class Position>
GPULUA_INLINE Offset check_position(Position given, Offset length, int axis,
                                    const FaultLink &link) {
  if constexpr (sizeof(Position) < 8 && sizeof(Index) < 8) {
    unsigned index = unsigned(given) + (is_negative(given) ? length : -1);
    if (index < unsigned(length)) return index;
  } else {
    uint64 index = uint64(given) + (is_negative(given) ? int64(length) : -1);
    if (index < uint64(length)) return Offset(index);
  }
  report_fault(link, FAULT_POSITION, given, length, axis);
  return -1;
}

} // namespace gpulua

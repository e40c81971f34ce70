// Where the least or the greatest element lies.
#pragma once

#include "fused/reducers/extremes.cuh"

namespace gpulua::reducing {

template <class Element> struct Candidate {
  Element value;
  Index position;
};

// The first NaN wins, else the first of the extreme values.
template <class Element, bool GREATEST>
struct Position : Plain<Position<Element, GREATEST>, Candidate<Element>, int64> {
  typedef Candidate<Element> Best;
  static Best lift(Element x, Index position) { return {x, position}; }
  static constexpr Best blank() {
    return {Extreme<Element, Element, GREATEST>::blank(), ~Index(0)};
  }
  static bool beats(Element a, Element b) { return (b == b) & !(GREATEST ? a <= b : a >= b); }
  static Best combine(Best a, Best b) {
    bool takes_b = b.position < a.position ? !beats(a.value, b.value) : beats(b.value, a.value);
    return {takes_b ? b.value : a.value, takes_b ? b.position : a.position};
  }
  // A handful comes in order, which spares comparing its positions.
  struct Earliest {
    static Best combine(Best a, Best b) {
      bool takes_b = beats(b.value, a.value);
      return {takes_b ? b.value : a.value, takes_b ? b.position : a.position};
    }
  };
  template <int N> static GPULUA_INLINE Best absorb(Best best, const Best *partials) {
    return combine(best, pairwise<Earliest, N, true>(partials));
  }
  static int64 finish(Best best, double) { return int64(best.position) + 1; }
};
template <class Element, class> using ArgMin = Position<Element, false>;
template <class Element, class> using ArgMax = Position<Element, true>;

} // namespace gpulua::reducing

// The least and the greatest element, where they lie, and whether any or all are true.
#pragma once

#include "fused/reducers/reducer.cuh"
#include "min_max.cuh"

namespace gpulua::reducing {

template <class Element, class Output, bool GREATEST>
struct Extreme : Plain<Extreme<Element, Output, GREATEST>, Element, Output> {
  static Element lift(Element x, Index) { return x; }
  static Element blank() {
    return GREATEST ? Traits<Element>::lowest() : Traits<Element>::highest();
  }
  static Element combine(Element a, Element b) {
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 800
    if constexpr (is_same<Element, float> && GREATEST)
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    else if constexpr (is_same<Element, float>)
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    else
#endif
      a = GREATEST ? op_maximum(a, b) : op_minimum(a, b);
    return a;
  }
};
template <class Element, class Output> using Minimum = Extreme<Element, Output, false>;
template <class Element, class Output> using Maximum = Extreme<Element, Output, true>;

template <class Element, bool EVERY> struct Truth : Plain<Truth<Element, EVERY>, int, bool> {
  static int lift(Element x, Index) { return x != Element(0); }
  static int blank() { return EVERY; }
  static int combine(int a, int b) { return EVERY ? a & b : a | b; }
};
template <class Element, class> using Any = Truth<Element, false>;
template <class Element, class> using All = Truth<Element, true>;

template <class Element> struct Candidate {
  Element value;
  Index position;
};

// The first NaN wins, else the first of the extreme values.
template <class Element, bool GREATEST>
struct Position : Plain<Position<Element, GREATEST>, Candidate<Element>, int64> {
  typedef Candidate<Element> Best;
  static Best lift(Element x, Index position) { return {x, position}; }
  static Best blank() { return {Extreme<Element, Element, GREATEST>::blank(), ~Index(0)}; }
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

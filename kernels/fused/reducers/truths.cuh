// Whether any or all elements are true.
#pragma once

#include "fused/reducers/reducer.cuh"

namespace gpulua::reducing {

template <class Element, bool EVERY> struct Truth : Plain<Truth<Element, EVERY>, int, bool> {
  static int lift(Element x, Index) { return x != Element(0); }
  static constexpr int blank() { return EVERY; }
  static int combine(int a, int b) { return EVERY ? a & b : a | b; }
};
template <class Element, class> using Any = Truth<Element, false>;
template <class Element, class> using All = Truth<Element, true>;

} // namespace gpulua::reducing

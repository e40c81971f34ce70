// The least and the greatest element.
#pragma once

#include "fused/reducers/reducer.cuh"
#include "min_max.cuh"
#include "traits.cuh"

namespace gpulua::reducing {

template <class Element, class Output, bool GREATEST>
struct Extreme : Plain<Extreme<Element, Output, GREATEST>, Element, Output> {
  static Element lift(Element x, Index) { return x; }
  static constexpr Element blank() {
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

} // namespace gpulua::reducing

// Products of integers, of floats and of complex numbers.
#pragma once

#include "element.cuh"
#include "fused/reducers/reducer.cuh"
#include "min_max.cuh"

namespace gpulua::reducing {

template <class Element, class Output, class Factor>
struct PlainProduct : Plain<PlainProduct<Element, Output, Factor>, Factor, Output> {
  static Factor lift(Element x, Index) { return Factor(x); }
  static constexpr Factor blank() { return Factor(1); }
  static Factor combine(Factor a, Factor b) { return a * b; }
};

template <class Float> struct Scaled {
  Float fraction;
  int64 exponent;
};

// Exponents are kept apart, so that only the result can overflow or underflow.
template <class Float, class Output> struct FloatProduct {
  typedef Scaled<Float> Partial;
  typedef Scaled<Float> State;
  static State lift(Float x, Index) {
    int exponent = 0;
    Float fraction = ::frexp(x, &exponent);
    return {fraction, exponent};
  }
  static constexpr State blank() { return {1, 0}; }
  static constexpr State identity() { return {1, 0}; }
  static State combine(State a, State b) {
    return {a.fraction * b.fraction, a.exponent + b.exponent};
  }
  static State merge(State a, State b) {
    State product = lift(a.fraction * b.fraction, 0);
    return {product.fraction, product.exponent + a.exponent + b.exponent};
  }
  template <int N> static GPULUA_INLINE State absorb(State state, const Partial *partials) {
    return merge(state, pairwise<FloatProduct, N>(partials));
  }
  static Output finish(State state, double) {
    return GPULUA_CAST<Output>(
        ::ldexp(state.fraction, int(op_clip<int64>(state.exponent, -4096, 4096))));
  }
};

template <class Element, class Output>
using Product = typename Choice<
    is_same<Element, float> || is_same<Element, double>, FloatProduct<Element, Output>,
    PlainProduct<Element, Output,
                 typename Choice<is_complex<Element>, Element, uint64>::Type>>::Type;

} // namespace gpulua::reducing

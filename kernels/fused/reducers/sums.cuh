// Sums and means of integers, of doubles and of complex numbers, and those along a short axis.
#pragma once

#include "element.cuh"
#include "fused/reducers/float_sums.cuh"

namespace gpulua::reducing {

// A double together with what rounding has dropped from it.
struct Compensated {
  double sum, error;

  Compensated operator+(Compensated other) const {
    double both = sum + other.sum, taken = both - sum;
    return {both, error + other.error + ((sum - (both - taken)) + (other.sum - taken))};
  }
  // Past an infinity the error term is NaN, and means nothing.
  double total() const { return error == error ? sum + error : sum; }
};

// Integers wrap, unless the result is a float.
template <class Element, class Output, bool MEAN>
struct Summing
    : Adding<Element, typename Choice<sizeof(Element) <= 2, int,
                                      typename Choice<MEAN, double, uint64>::Type>::Type> {
  typedef typename Choice<MEAN, double, uint64>::Type State;
  static constexpr State identity() { return 0; }
  template <int N, class T> static GPULUA_INLINE State absorb(State state, const T *partials) {
    return state + State(pairwise<Summing, N>(partials));
  }
  static State merge(State a, State b) { return a + b; }
  static Output finish(State sum, double scale) {
    return MEAN ? GPULUA_CAST<Output>(sum / scale) : GPULUA_CAST<Output>(sum);
  }
};

// A second sum, scaled down, serves where the first overflows.
template <class Output, bool MEAN> struct Summing<double, Output, MEAN> : Adding<double, double> {
  struct State {
    Compensated exact;
    double shrunk;
  };
  static constexpr State identity() { return {{0, 0}, 0}; }
  static bool is_finite(double x) { return ::fabs(x) < Traits<double>::highest(); }
  template <int N> static GPULUA_INLINE State absorb(State state, const double *partials) {
    double sum = pairwise<Summing, N>(partials), shrunk = sum * 0x1p-64;
    if (N > 1 && !is_finite(sum)) {
      shrunk = 0;
      GPULUA_UNROLL
      for (int k = 0; k < N; k++) shrunk += partials[k] * 0x1p-64;
    }
    return merge(state, {{sum, 0}, shrunk});
  }
  static State merge(State a, State b) { return {a.exact + b.exact, a.shrunk + b.shrunk}; }
  static double total(State state, double scale) {
    bool fits = is_finite(state.exact.sum);
    double sum = fits ? state.exact.total() : state.shrunk;
    return (MEAN ? divide<Output>(sum, scale) : sum) * (fits ? 1 : 0x1p64);
  }
  static Output finish(State state, double scale) {
    return GPULUA_CAST<Output>(total(state, scale));
  }
};

template <class T, class Output, bool MEAN>
struct Summing<Complex<T>, Output, MEAN> : Adding<Complex<T>, Complex<T>> {
  typedef Summing<T, Output, MEAN> Real;
  struct State {
    typename Real::State re, im;
  };
  static constexpr State identity() { return {Real::identity(), Real::identity()}; }
  template <int N> static GPULUA_INLINE State absorb(State state, const Complex<T> *partials) {
    T re[N], im[N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) re[k] = partials[k].re, im[k] = partials[k].im;
    return {Real::template absorb<N>(state.re, re), Real::template absorb<N>(state.im, im)};
  }
  static State merge(State a, State b) {
    return {Real::merge(a.re, b.re), Real::merge(a.im, b.im)};
  }
  static Output finish(State state, double scale) {
    return GPULUA_CAST<Output>(
        complex128(Real::total(state.re, scale), Real::total(state.im, scale)));
  }
};

// The sum of a short axis of floats, for an inner loop: in their own type, and with no branch.
template <class Element, class Output>
struct ShortSum : Plain<ShortSum<Element, Output>, Element, Output> {
  static Element lift(Element x, Index) { return x; }
  static constexpr Element blank() { return Element(0); }
  static Element combine(Element a, Element b) { return a + b; }
};

} // namespace gpulua::reducing

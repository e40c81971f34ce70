// Sums and means. `scale` is the divisor for an Output made of doubles, else its reciprocal.
#pragma once

#include "fused/reducers/reducer.cuh"

namespace gpulua::reducing {

template <class Output> double divide(double sum, double scale) {
  return is_same<Output, double> || is_same<Output, complex128> ? sum / scale : sum * scale;
}

template <class Element, class Narrow> struct Adding {
  typedef Narrow Partial;
  static Partial lift(Element x, Index) { return Partial(x); }
  static Partial blank() { return Partial(0); }
  template <class T> static T combine(T a, T b) { return a + b; }
};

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
  static State identity() { return 0; }
  template <int N, class T> static GPULUA_INLINE State absorb(State state, const T *partials) {
    return state + State(pairwise<Summing, N>(partials));
  }
  static State merge(State a, State b) { return a + b; }
  static Output finish(State sum, double scale) {
    return MEAN ? cast<Output>(sum / scale) : cast<Output>(sum);
  }
};

// Floats are added in float only a handful at a time, so that wide additions stay rare on GPUs with
// slow doubles. A handful that overflows is added again.
template <class Output, bool MEAN> struct Summing<float, Output, MEAN> : Adding<float, float> {
  typedef double State;
  static constexpr float LARGEST = 0x1.fffffep127f;
  static double identity() { return 0; }
  template <int N> static GPULUA_INLINE double absorb(double state, const float *partials) {
    if constexpr (N == 1) {
      return state + partials[0];
    } else {
      float sum = pairwise<Summing, N>(partials);
      if (::fabsf(sum) <= LARGEST) return state + sum;
      GPULUA_UNROLL
      for (int k = 0; k < N; k++) state += partials[k];
      return state;
    }
  }
  static double merge(double a, double b) { return a + b; }
  static double total(double sum, double scale) { return MEAN ? divide<Output>(sum, scale) : sum; }
  static Output finish(double sum, double scale) { return cast<Output>(total(sum, scale)); }
};

// A second sum, scaled down, serves where the first overflows.
template <class Output, bool MEAN> struct Summing<double, Output, MEAN> : Adding<double, double> {
  struct State {
    Compensated exact;
    double shrunk;
  };
  static State identity() { return {{0, 0}, 0}; }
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
  static Output finish(State state, double scale) { return cast<Output>(total(state, scale)); }
};

template <class T, class Output, bool MEAN>
struct Summing<Complex<T>, Output, MEAN> : Adding<Complex<T>, Complex<T>> {
  typedef Summing<T, Output, MEAN> Real;
  struct State {
    typename Real::State re, im;
  };
  static State identity() { return {Real::identity(), Real::identity()}; }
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
    return cast<Output>(complex128(Real::total(state.re, scale), Real::total(state.im, scale)));
  }
};

template <class Element, class Output> using Sum = Summing<Element, Output, false>;
template <class Element, class Output> using Mean = Summing<Element, Output, true>;

// The sum of a short axis of floats, for an inner loop: in their own type, and with no branch.
template <class Element, class Output>
struct ShortSum : Plain<ShortSum<Element, Output>, Element, Output> {
  static Element lift(Element x, Index) { return x; }
  static Element blank() { return Element(0); }
  static Element combine(Element a, Element b) { return a + b; }
};

} // namespace gpulua::reducing

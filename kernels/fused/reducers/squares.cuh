// Sums of the squares of doubles and of complex numbers. A handful whose squares leave the safe
// range is squared again.
#pragma once

#include "fused/reducers/sums.cuh"

namespace gpulua::reducing {

// Blue's method: large and small values are scaled, and have sums of their own.
template <class Output, bool ROOT> struct Squaring<double, Output, ROOT> : Adding<double, double> {
  static constexpr double UP = 0x1p600, DOWN = 0x1p-600;
  struct State {
    Compensated middle;
    double large, small;
  };
  static constexpr State identity() { return {{0, 0}, 0, 0}; }
  template <int N> static GPULUA_INLINE double add_squares(const double *partials, double factor) {
    double squares[N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) squares[k] = (partials[k] * factor) * (partials[k] * factor);
    return pairwise<Squaring, N>(squares);
  }
  template <int N> static GPULUA_INLINE State absorb(State state, const double *partials) {
    double sum = add_squares<N>(partials, 1);
    if (sum > 0x1p-900 && sum < 0x1p900) return merge(state, {{sum, 0}, 0, 0});
    double scaled = add_squares<N>(partials, sum < 1 ? UP : DOWN);
    return merge(state, {{0, 0}, sum < 1 ? 0 : scaled, sum < 1 ? scaled : 0});
  }
  static State merge(State a, State b) {
    return {a.middle + b.middle, a.large + b.large, a.small + b.small};
  }
  static Output finish(State state, double scale) {
    double middle = state.middle.total();
    double unit = state.large != 0 ? UP : middle != 0 ? 1 : DOWN;
    double sum = state.large != 0 ? state.large + middle * DOWN * DOWN
                 : middle != 0    ? middle + state.small * DOWN * DOWN
                                  : state.small;
    double mean = divide<Output>(sum, scale);
    return GPULUA_CAST<Output>((ROOT ? ::sqrt(mean) : mean * unit) * unit);
  }
};

template <class T, class Output, bool ROOT>
struct Squaring<Complex<T>, Output, ROOT> : Squaring<T, Output, ROOT> {
  typedef Squaring<T, Output, ROOT> Real;
  typedef Complex<T> Partial;
  static Partial lift(Partial z, Index) { return z; }
  static constexpr Partial blank() { return Partial(0); }
  template <int N>
  static GPULUA_INLINE auto absorb(typename Real::State state, const Partial *partials) {
    T parts[2 * N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) parts[2 * k] = partials[k].re, parts[2 * k + 1] = partials[k].im;
    return Real::template absorb<2 * N>(state, parts);
  }
};

} // namespace gpulua::reducing

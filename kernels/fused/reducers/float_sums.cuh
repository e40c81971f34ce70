// Sums of floats and of their squares, and what sums.cuh and squares.cuh build on for other types.
// `scale` is the divisor for an Output made of doubles, else its reciprocal.
#pragma once

#include "fused/reducers/reducer.cuh"

namespace gpulua::reducing {

template <class Output> double divide(double sum, double scale) {
  return is_same<Output, double> || sizeof(Output) == 2 * sizeof(double) ? sum / scale
                                                                         : sum * scale;
}

template <class Element, class Narrow> struct Adding {
  typedef Narrow Partial;
  static Partial lift(Element x, Index) { return Partial(x); }
  static constexpr Partial blank() { return Partial(0); }
  template <class T> static T combine(T a, T b) { return a + b; }
};

template <class Element, class Output, bool MEAN> struct Summing;
template <class Element, class Output> using Sum = Summing<Element, Output, false>;
template <class Element, class Output> using Mean = Summing<Element, Output, true>;

// Floats are added in float only a handful at a time, so that wide additions stay rare on GPUs with
// slow doubles. A handful that overflows is added again.
template <class Output, bool MEAN> struct Summing<float, Output, MEAN> : Adding<float, float> {
  typedef double State;
  static constexpr double identity() { return 0; }
  template <int N> static GPULUA_INLINE double absorb(double state, const float *partials) {
    if constexpr (N == 1) {
      return state + partials[0];
    } else {
      float sum = pairwise<Summing, N>(partials);
      if (sum - sum == 0) return state + sum; // it is finite
      GPULUA_UNROLL
      for (int k = 0; k < N; k++) state += partials[k];
      return state;
    }
  }
  static double merge(double a, double b) { return a + b; }
  static double total(double sum, double scale) { return MEAN ? divide<Output>(sum, scale) : sum; }
  static Output finish(double sum, double scale) { return GPULUA_CAST<Output>(total(sum, scale)); }
};

template <class Element, class Output, bool ROOT> struct Squaring;
template <class Element, class Output> using MeanSquare = Squaring<Element, Output, false>;
template <class Element, class Output> using RootMeanSquare = Squaring<Element, Output, true>;

// A handful whose squares leave the safe range is squared again.
template <class Output, bool ROOT> struct Squaring<float, Output, ROOT> : Adding<float, float> {
  typedef double State;
  static constexpr double identity() { return 0; }
  template <int N> static GPULUA_INLINE double absorb(double state, const float *partials) {
    float squares[N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) squares[k] = partials[k] * partials[k];
    float sum = pairwise<Squaring, N>(squares);
    if (sum > 0x1p-90f && sum < 0x1p127f) return state + sum;
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) state += double(partials[k]) * partials[k];
    return state;
  }
  static double merge(double a, double b) { return a + b; }
  static Output finish(double sum, double scale) {
    double mean = divide<Output>(sum, scale);
    return GPULUA_CAST<Output>(ROOT ? ::sqrt(mean) : mean);
  }
};

} // namespace gpulua::reducing

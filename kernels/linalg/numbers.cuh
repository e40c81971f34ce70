// What lets one algorithm serve real and complex elements.
#pragma once

#include "element.cuh"

namespace gpulua {

template <class T> auto real_of(T x) {
  if constexpr (is_complex<T>)
    return x.re;
  else
    return x;
}

template <class T> using Real = decltype(real_of(T()));

template <class T> Real<T> imaginary_of(T x) {
  if constexpr (is_complex<T>) return x.im;
  return 0;
}

template <class T> T conjugate(T x) {
  if constexpr (is_complex<T>) x.im = -x.im;
  return x;
}

template <class T> T divided(T x, Real<T> by) {
  if constexpr (is_complex<T>)
    return {x.re / by, x.im / by};
  else
    return x / by;
}

template <class T> Real<T> squared(T x) { return real_of(x * conjugate(x)); }

inline float root(float x) { return sqrtf(x); }
inline double root(double x) { return sqrt(x); }
inline float bulk(float x) { return fabsf(x); }
inline double bulk(double x) { return fabs(x); }
// A size that is cheap and cannot overflow early, as LAPACK compares pivots by.
template <class T> T bulk(Complex<T> x) { return bulk(x.re) + bulk(x.im); }

// A NaN is the best pivot, so that it spreads and is not taken for a column of zeros.
template <class T> bool is_better_pivot(T x, T best) { return x != x || bulk(x) > bulk(best); }

template <class T> void exchange(T &x, T &y) {
  T kept = x;
  x = y;
  y = kept;
}

} // namespace gpulua

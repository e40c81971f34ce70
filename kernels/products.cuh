// How products of elements are added up.
#pragma once

#include "element.cuh"

namespace gpulua {

// Halves add up as floats. Integers add up unsigned, so that they wrap.
template <class T> auto term(T x) {
  if constexpr (Traits<T>::is_float)
    return widen(x);
  else if constexpr (sizeof(T) == 8)
    return uint64(x);
  else
    return unsigned(x);
}

template <class T> using Sum = decltype(term(T()));

template <class T> Sum<T> add_product(Sum<T> sum, Sum<T> x, Sum<T> y) {
  if constexpr (Traits<T>::is_bool) return sum | (x & y);
#ifndef GPULUA_CPU // where it would be a call to the maths library
  else if constexpr (Traits<T>::is_float && !is_complex<T>)
    return fma(x, y, sum);
#endif
  else
    return sum + x * y;
}

} // namespace gpulua

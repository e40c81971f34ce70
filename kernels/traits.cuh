// The kinds and ranges of C++'s own element types. element.cuh adds the others.
#pragma once

#include "basics.cuh"

namespace gpulua {

template <class T> struct Traits {
  typedef T Wide;
  static constexpr bool is_float = false, is_signed = T(-1) < T(1), is_bool = is_same<T, bool>;
  static constexpr T highest() { return T(~0ull >> (64 - 8 * sizeof(T) + is_signed)); }
  static constexpr T lowest() { return is_signed ? T(-1 - int64(highest())) : T(0); }
};

template <class T> struct FloatTraits {
  typedef T Wide;
  static constexpr bool is_float = true, is_signed = true, is_bool = false;
  static T highest() { return __uint_as_float(0x7f800000); }
  static T lowest() { return __uint_as_float(0xff800000); }
};
template <> struct Traits<float> : FloatTraits<float> {};
template <> struct Traits<double> : FloatTraits<double> {};

} // namespace gpulua

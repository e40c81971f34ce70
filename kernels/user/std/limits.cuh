// std::numeric_limits.
#pragma once

#include <float.h>
#include <math.h>

namespace gpulua {
template <class T, int Bits = 8 * sizeof(T)> struct IntegerLimits {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true;
  static constexpr bool is_signed = T(-1) < T(1) && Bits > 1;
  static constexpr bool has_infinity = false, has_quiet_NaN = false, is_iec559 = false;
  static constexpr bool is_bounded = true, is_modulo = !is_signed && Bits > 1;
  static constexpr int max_digits10 = 0, min_exponent = 0, max_exponent = 0;
  static constexpr int radix = 2, digits = Bits - is_signed, digits10 = digits * 30103 / 100000;
  __device__ static constexpr T max() { return T(~0ULL >> (64 - digits)); }
  __device__ static constexpr T min() { return is_signed ? T(~(~0ULL >> (64 - digits))) : T(0); }
  __device__ static constexpr T lowest() { return min(); }
  __device__ static constexpr T epsilon() { return 0; }
  __device__ static constexpr T infinity() { return 0; }
  __device__ static constexpr T quiet_NaN() { return 0; }
};
} // namespace gpulua

namespace std {
template <class T> struct numeric_limits {
  static constexpr bool is_specialized = false, is_integer = false, is_signed = false;
  static constexpr bool is_iec559 = false, has_infinity = false, has_quiet_NaN = false;
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <class T> struct numeric_limits<volatile T> : numeric_limits<T> {};
template <> struct numeric_limits<bool> : gpulua::IntegerLimits<bool, 1> {};

#define GPULUA_INTEGER(T)                                                                          \
  template <> struct numeric_limits<T> : gpulua::IntegerLimits<T> {};
#define GPULUA_INTEGERS(T) GPULUA_INTEGER(signed T) GPULUA_INTEGER(unsigned T)
GPULUA_INTEGER(char)
GPULUA_INTEGERS(char)
GPULUA_INTEGERS(short)
GPULUA_INTEGERS(int)
GPULUA_INTEGERS(long)
GPULUA_INTEGERS(long long)
#undef GPULUA_INTEGERS
#undef GPULUA_INTEGER

#define GPULUA_REAL(T, P)                                                                          \
  template <> struct numeric_limits<T> {                                                           \
    static constexpr bool is_specialized = true, is_integer = false, is_exact = false;             \
    static constexpr bool is_signed = true, has_infinity = true, has_quiet_NaN = true;             \
    static constexpr bool is_iec559 = true, is_bounded = true, is_modulo = false;                  \
    static constexpr int max_digits10 = 2 + P##_MANT_DIG * 30103 / 100000;                         \
    static constexpr int radix = 2, digits = P##_MANT_DIG, digits10 = P##_DIG;                     \
    static constexpr int min_exponent = P##_MIN_EXP, max_exponent = P##_MAX_EXP;                   \
    __device__ static constexpr T max() { return P##_MAX; }                                        \
    __device__ static constexpr T min() { return P##_MIN; }                                        \
    __device__ static constexpr T lowest() { return -P##_MAX; }                                    \
    __device__ static constexpr T epsilon() { return P##_EPSILON; }                                \
    __device__ static constexpr T denorm_min() { return P##_TRUE_MIN; }                            \
    __device__ static constexpr T infinity() { return INFINITY; }                                  \
    __device__ static constexpr T quiet_NaN() { return NAN; }                                      \
  };
GPULUA_REAL(float, FLT)
GPULUA_REAL(double, DBL)
#undef GPULUA_REAL
} // namespace std

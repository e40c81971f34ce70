// Conversions to and from 16-bit floats with a given count of fraction bits: 10 or 7.
// Users include this after their own macros, so every name here is a reserved one.
#pragma once

template <int __fraction> inline float __gpulua_from_half(unsigned short __bits) {
  if (__fraction == 7) return __uint_as_float((unsigned)__bits << 16);
  unsigned __sign = (__bits & 0x8000u) << 16, __magnitude = (__bits & 0x7fffu) << 13;
  if ((__bits & 0x7c00) == 0x7c00) return __uint_as_float(__sign | 0x7f800000 | __magnitude);
  return __uint_as_float(__sign | __magnitude) * 0x1p112f;
}

// From a double, so that the sum or product of two halves is rounded only once.
template <int __fraction>
inline unsigned short __gpulua_to_half(double __value, __gpulua::Rounding __rounding) {
  constexpr int __bias = (1 << (14 - __fraction)) - 1, __infinity = (2 * __bias + 1) << __fraction;
  if (__value != __value) return 0x7fff;
  unsigned long long __bits = __double_as_longlong(__value);
  int __sign = __bits >> 48 & 0x8000, __exponent = (int)(__bits >> 52 & 0x7ff) - 1023;
  if (__exponent == 1024) return __sign | __infinity;
  if (__exponent < 1 - __bias) __exponent = 1 - __bias;

  // In units of the last place. A carry out of the fraction moves into the exponent by itself.
  double __scale = __longlong_as_double((long long)(1023 + __fraction - __exponent) << 52);
  double __units = __builtin_fabs(__value) * __scale;
  bool __nearest = __rounding == __gpulua::rn;
  bool __outwards = __rounding == (__sign ? __gpulua::rd : __gpulua::ru);
  __units = __nearest ? __builtin_rint(__units) : __outwards ? __builtin_ceil(__units) : __units;
  int __magnitude = ((__exponent + __bias - 1) << __fraction) + (int)__units;
  if (__magnitude >= __infinity)
    __magnitude = __nearest || __outwards ? __infinity : __infinity - 1;
  return __sign | __magnitude;
}

// A double that rounds to 16 bits as the integer does: bits that it cannot hold stick to its last.
template <class __Integer> inline double __gpulua_sticky_double(__Integer __value) {
  if (__builtin_fabs((double)__value) < 0x1p53) return (double)__value;
  return (double)((__value >> 11) | ((__value & 2047) != 0)) * 2048;
}

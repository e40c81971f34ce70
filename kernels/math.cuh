// The elementwise operations of src/fuse/operations.def, on widened elements. Each gives NumPy's
// answer for every input on both devices: none traps, and none leaves a result undefined.
#pragma once

#include "element.cuh"
#include "fault.cuh"
#include "math_library.cuh"
#include "min_max.cuh"

namespace gpulua {

// The type in which arithmetic on T wraps: signed overflow is undefined, and C++ would promote the
// small unsigned types to int.
template <class T> auto wrapping(T x) {
  if constexpr (Traits<T>::is_float)
    return x;
  else if constexpr (sizeof(T) == 8)
    return uint64(x);
  else
    return unsigned(x);
}

template <class T> bool is_negative(T x) {
  if constexpr (Traits<T>::is_signed)
    return x < 0;
  else
    return false;
}

// ---- Built on the maths library

template <class Float> Float op_sigmoid(Float x) { return 1 / (1 + op_exp(-x)); }

template <class Float> Float op_logaddexp(Float a, Float b) {
  // Equal infinities have no difference.
  return (a > b ? a : b) + op_log1p(op_exp(a == b ? Float(0) : -op_abs(a - b)));
}

template <class Half> float next_half(float from, float towards) {
  if (!(from < towards || from > towards)) return from == towards ? towards : from + towards;
  Half half = cast<Half>(from == 0 ? op_copysign(0.0f, towards) : from);
  half.bits += from == 0 || (from < towards) == (from > 0) ? 1 : -1;
  return widen(half);
}
template <class F> F op_next_float16(F a, F b) { return next_half<float16>(a, b); }
template <class F> F op_next_bfloat16(F a, F b) { return next_half<bfloat16>(a, b); }

// CUDA's is two units out at worst, which takes the largest float to infinity beside a tiny one.
template <class Float> Float op_hypot(Float a, Float b) {
  Float x = op_copysign(a, Float(1)), y = op_copysign(b, Float(1)), negligible = 0x1p-30;
  return y < x * negligible ? x : x < y * negligible ? y : library_hypot(a, b);
}

template <class Integer> Integer op_floor(Integer x) { return x; }
template <class Integer> Integer op_ceil(Integer x) { return x; }
template <class Integer> Integer op_round(Integer x) { return x; }
template <class Integer> Integer op_trunc(Integer x) { return x; }

// ---- Arithmetic

template <class T> T op_add(T a, T b) { return T(wrapping(a) + wrapping(b)); }
template <class T> T op_multiply(T a, T b) { return T(wrapping(a) * wrapping(b)); }
template <class T> T op_square(T x) { return op_multiply(x, x); }
template <class T> T op_positive(T x) { return x; }
template <class T> T op_real(T x) { return x; }
template <class T> T op_imag(T) { return 0; }
template <class T> T op_conj(T x) { return x; }

// CUDA 13.0's assembler lets a negation in 16 bits reach 32768, and loses one that leads to a chain
// of minima or maxima. So integers subtract as ~(~a + b), in which it finds none.
template <class T> T op_subtract(T a, T b) {
  auto x = wrapping(a), y = wrapping(b);
#ifndef GPULUA_CPU
  if constexpr (!Traits<T>::is_float) {
    if constexpr (sizeof x == 8)
      asm("add.s64 %0, %1, %2;" : "=l"(x) : "l"(~x), "l"(y));
    else
      asm("add.s32 %0, %1, %2;" : "=r"(x) : "r"(~x), "r"(y));
    return T(~x);
  }
#endif
  return T(x - y);
}
template <class T> T op_negate(T x) { return Traits<T>::is_float ? T(-x) : op_subtract(T(0), x); }

template <class Float> Float op_divide(Float a, Float b) { return a / b; }
template <class Float> Float op_reciprocal(Float x) { return 1 / x; }
template <class Integer> Integer op_abs(Integer x) { return is_negative(x) ? op_negate(x) : x; }

// Powers that are several times quicker by roots. As bases, -0 and -infinity count as positive.
template <class Float> Float as_base(Float x) { return x == Traits<Float>::lowest() ? -x : x + 0; }
template <class Float> Float op_cube(Float x) { return x * x * x; }
template <class Float> Float op_root_cubed(Float x) { return as_base(x) * op_sqrt(as_base(x)); }
template <class Float> Float op_inverse_root(Float x) { return op_rsqrt(as_base(x)); }
template <class Float> Float op_inverse_root_cubed(Float x) {
  return op_inverse_root(x) / as_base(x);
}

template <class T> T op_sign(T x) { return x > 0 ? T(1) : is_negative(x) ? T(-1) : x == 0 ? 0 : x; }

// Whether C's division, which cuts towards zero and left `rest`, gave one more than the floor.
template <class T> bool is_above_floor(T rest, T divisor) {
  return rest != 0 && is_negative(rest) != is_negative(divisor);
}

// Dividing by 0 traps on a CPU, and so does dividing the lowest integer by -1.
template <class Integer> bool may_trap(Integer divisor) {
  return divisor == 0 || (Traits<Integer>::is_signed && divisor == Integer(-1));
}

// For integers of up to 16 bits, and far cheaper than integer division. The added half
// keeps the quotient farther from any whole number than the approximate division can err.
inline int small_floor_divide(float a, float b) {
#ifdef GPULUA_CPU
  return int(op_floor(a / (b == 0 ? 1 : b)));
#else
  return __float2int_rd(__fdividef(a + op_copysign(0.5f, b), b));
#endif
}

template <class T> T op_remainder(T a, T b) {
  if constexpr (Traits<T>::is_float) {
    T rest = truncated_remainder(a, b);
    return rest == 0 ? op_copysign(T(0), b) : is_above_floor(rest, b) ? rest + b : rest;
  } else if constexpr (sizeof(T) <= 2) {
    return b == 0 ? 0 : T(a - b * small_floor_divide(a, b));
  } else {
    T rest = may_trap(b) ? 0 : a % b;
    return is_above_floor(rest, b) ? rest + b : rest;
  }
}

template <class T> T op_floor_divide(T a, T b) {
  if constexpr (Traits<T>::is_float) {
    if (b == 0) return a / b;
    // Not floor(a / b): that quotient may have been rounded up to a whole number, as 1 / 0.1 is.
    T rest = truncated_remainder(a, b);
    T quotient = (a - rest) / b - T(is_above_floor(rest, b));
    if (quotient == 0) return op_copysign(T(0), a / b);
    T whole = op_floor(quotient);
    return quotient - whole > T(0.5) ? whole + 1 : whole;
  } else if constexpr (sizeof(T) <= 2) {
    return b == 0 ? 0 : T(small_floor_divide(a, b));
#ifdef GPULUA_CPU // which divides vectors of doubles, but not of integers
  } else if constexpr (sizeof(T) == 4) {
    T quotient = T(op_floor(a / double(may_trap(b) ? 1 : b)));
    return may_trap(b) ? op_multiply(a, b) : quotient;
#endif
  } else {
    if (may_trap(b)) return op_multiply(a, b);
    return T(a / b - is_above_floor(T(a % b), b));
  }
}

// The exponent is not negative.
template <class Integer> Integer op_power(Integer base, Integer exponent) {
  Integer power = 1;
  for (auto rest = wrapping(exponent); rest != 0; rest >>= 1) {
    if (rest & 1) power = op_multiply(power, base);
    base = op_square(base);
  }
  return power;
}

template <class Integer> Integer op_power(Integer base, Integer exponent, const FaultLink &link) {
  if (!is_negative(exponent)) return op_power(base, exponent);
  report_fault(link, FAULT_NEGATIVE_POWER, exponent, 0);
  return 0;
}

// ---- Bits

template <class Integer> Integer op_bit_and(Integer a, Integer b) { return a & b; }
template <class Integer> Integer op_bit_or(Integer a, Integer b) { return a | b; }
template <class Integer> Integer op_bit_xor(Integer a, Integer b) { return a ^ b; }
template <class Integer> Integer op_bit_not(Integer x) { return Integer(~x); }
inline bool op_bit_not(bool x) { return !x; }

inline bool op_logicaland(bool a, bool b) { return a & b; }
inline bool op_logicalor(bool a, bool b) { return a | b; }
inline bool op_logicalxor(bool a, bool b) { return a != b; }
inline bool op_logicalnot(bool x) { return !x; }

// A count that is negative, or the width or more, shifts every bit out.
template <class Integer> Integer op_shift_left(Integer x, Integer count) {
  return wrapping(count) < 8 * sizeof x ? Integer(wrapping(x) << count) : Integer(0);
}
template <class Integer> Integer op_shift_right(Integer x, Integer count) {
  return wrapping(count) < 8 * sizeof x ? Integer(x >> count) : Integer(is_negative(x) ? -1 : 0);
}

// ---- Comparing and choosing

template <class T> bool op_lt(T a, T b) { return a < b; }
template <class T> bool op_le(T a, T b) { return a <= b; }
template <class T> bool op_eq(T a, T b) { return a == b; }

// No type holds both of these, and C++ would compare them as unsigned.
inline bool op_lt(int64 a, uint64 b) { return a < 0 || uint64(a) < b; }
inline bool op_le(int64 a, uint64 b) { return a < 0 || uint64(a) <= b; }
inline bool op_eq(int64 a, uint64 b) { return a >= 0 && uint64(a) == b; }
inline bool op_lt(uint64 a, int64 b) { return !op_le(b, a); }
inline bool op_le(uint64 a, int64 b) { return !op_lt(b, a); }
inline bool op_eq(uint64 a, int64 b) { return op_eq(b, a); }

template <class A, class B> bool op_gt(A a, B b) { return op_lt(b, a); }
template <class A, class B> bool op_ge(A a, B b) { return op_le(b, a); }
template <class A, class B> bool op_ne(A a, B b) { return !op_eq(a, b); }

template <class T> bool op_isnan(T x) { return x != x; }
template <class T> bool op_isinf(T x) {
  return Traits<T>::is_float && op_abs(x) == Traits<T>::highest();
}
template <class T> bool op_isfinite(T x) {
  return !Traits<T>::is_float || op_abs(x) < Traits<T>::highest();
}

template <class Integer> bool op_signbit(Integer x) { return is_negative(x); }
inline bool op_signbit(float x) { return bit_cast<int>(x) < 0; }
inline bool op_signbit(double x) { return bit_cast<int64>(x) < 0; }

template <class T> T op_where(bool condition, T a, T b) { return condition ? a : b; }

} // namespace gpulua

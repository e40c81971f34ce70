// The element types of built-in kernels, and every conversion between them. It does without
// cuda_fp16.h, which alone would double the time that a kernel takes to compile.
#pragma once

#include "traits.cuh"

namespace gpulua {

// Storage only: arithmetic is done on widen(x).
struct float16 {
  unsigned short bits;
};
struct bfloat16 {
  unsigned short bits;
};

// Arithmetic is NumPy's: the schoolbook product, and Smith's quotient, which squares nothing and so
// does not overflow early. A real operand is first made complex.
template <class T> struct alignas(2 * sizeof(T)) Complex {
  T re, im;

  Complex() = default;
  constexpr Complex(T re, T im = 0) : re(re), im(im) {}
  template <class U> explicit constexpr Complex(Complex<U> z) : re(T(z.re)), im(T(z.im)) {}

  friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  friend bool operator!=(Complex a, Complex b) { return !(a == b); }
  friend Complex operator-(Complex z) { return {-z.re, -z.im}; }
  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend Complex operator/(Complex a, Complex b) {
    if (b == 0) return {a.re / T(0), a.im / T(0)};
    if ((b.re < 0 ? -b.re : b.re) < (b.im < 0 ? -b.im : b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
    T ratio = b.im / b.re, divisor = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
  }
};
typedef Complex<float> complex64;
typedef Complex<double> complex128;

template <class T> constexpr bool is_complex = false;
template <class T> constexpr bool is_complex<Complex<T>> = true;

// Early versions of NVRTC 12 have no __builtin_bit_cast.
template <class To, class From> To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
#ifdef GPULUA_CPU
  return __builtin_bit_cast(To, from);
#else
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
#endif
}

template <> struct Traits<float16> : FloatTraits<float> {};
template <> struct Traits<bfloat16> : FloatTraits<float> {};
// They round as floats do, but have no order.
template <class T> struct Traits<Complex<T>> {
  typedef Complex<T> Wide;
  static constexpr bool is_float = true, is_signed = true, is_bool = false;
};

// Reads a struct of Ts in one access. If NVRTC 13.0 splits its words into 16-bit halves by itself,
// it fails to cut down to int8 what it computes from the first of each. So bytes reach it as plain
// words, and shorts already split.
template <class T, class Whole> __forceinline__ Whole load_whole(const Whole *whole) {
#ifndef GPULUA_CPU
  if constexpr (sizeof(T) < 4 && !Traits<T>::is_float && sizeof(Whole) == 16) {
    uint4 loaded = *reinterpret_cast<const uint4 *>(whole);
    struct {
      unsigned of[4];
    } words = {loaded.x, loaded.y, loaded.z, loaded.w};
    struct {
      unsigned short of[8];
    } shorts;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      asm("" : "+r"(words.of[i]));
      asm("mov.b32 {%0, %1}, %2;"
          : "=h"(shorts.of[2 * i]), "=h"(shorts.of[2 * i + 1])
          : "r"(words.of[i]));
    }
    return sizeof(T) == 1 ? bit_cast<Whole>(words) : bit_cast<Whole>(shorts);
  }
#endif
  return *whole;
}

template <class T> T widen(T x) { return x; }

inline float widen(bfloat16 x) { return __uint_as_float(unsigned(x.bits) << 16); }

inline float widen(float16 x) {
#ifdef GPULUA_CPU
  unsigned sign = (x.bits & 0x8000u) << 16, size = x.bits & 0x7fffu;
  if (size < 0x400) return __uint_as_float(sign | __float_as_uint(size * 0x1p-24f));
  unsigned rebias = size < 0x7c00 ? 127 - 15 : 255 - 31;
  return __uint_as_float(sign | ((size << 13) + (rebias << 23)));
#else
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#endif
}

// Drops the low bits, rounding to nearest with ties to even.
inline unsigned shift_rounding(unsigned bits, int count) {
  return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

// The same quiet NaN that the GPU's conversions give, in both half types.
constexpr unsigned short HALF_NAN = 0x7fff;

inline float16 round_to_float16(float x) {
  float16 half;
#ifdef GPULUA_CPU
  unsigned sign = __float_as_uint(x) >> 16 & 0x8000, size = __float_as_uint(x) & 0x7fffffff;
  if (x != x)
    half.bits = HALF_NAN;
  else if (size >= (127u + 16) << 23)
    half.bits = sign | 0x7c00;
  else if (size >= (127u - 14) << 23)
    half.bits = sign | shift_rounding(size - ((127u - 15) << 23), 13);
  else // floats just above 0.5 are spaced as subnormal halves are, so the sum does the rounding
    half.bits = sign | (__float_as_uint(__uint_as_float(size) + 0.5f) & 0x7ff);
#else
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
#endif
  return half;
}

inline bfloat16 round_to_bfloat16(float x) {
  bfloat16 half;
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 800
  // Converting a pair is four times as quick as converting one.
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x), "f"(0.0f));
  half.bits = pair >> 16;
#else
  half.bits = x != x ? HALF_NAN : shift_rounding(__float_as_uint(x), 16);
#endif
  return half;
}

// Two halves in a word, the first in its low bits.
template <class Half> unsigned round_pair(float first, float second) {
  unsigned pair;
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 800
  if constexpr (is_same<Half, float16>)
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  else
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
#else
  if constexpr (is_same<Half, float16>)
    pair = round_to_float16(first).bits | unsigned(round_to_float16(second).bits) << 16;
  else
    pair = round_to_bfloat16(first).bits | unsigned(round_to_bfloat16(second).bits) << 16;
#endif
  return pair;
}

// A float that rounds to the same half as `x` would. An inexact value is cut towards zero and made
// odd, so that it cannot land on a tie and be rounded twice.
template <class T> float round_to_odd(T x) {
  if constexpr (sizeof(T) < 4 || is_same<T, float>) {
    return float(x);
  } else if constexpr (sizeof(T) == 8 && !Traits<T>::is_float) {
    bool exact = double(x) > -0x1p53 && double(x) < 0x1p53;
    return round_to_odd(double(exact || !(x & 0xfff) ? x : (x & ~T(0xfff)) | 0x800));
  } else {
    double value = x, nearest = float(value);
    unsigned bits = __float_as_uint(float(value));
    if (nearest == value || value != value) return __uint_as_float(bits);
    bool overshot = value > 0 ? nearest > value : nearest < value;
    return __uint_as_float((bits - overshot) | 1);
  }
}

template <class To, class Float> To saturate(Float x) {
  constexpr To lowest = Traits<To>::lowest(), highest = Traits<To>::highest();
  if (x != x) return 0;
  return x <= Float(lowest) ? lowest : x >= Float(highest) ? highest : To(x);
}

// Rounds once. Integers wrap; floats saturate on their way to an integer, NaN giving 0.
// A complex number loses its imaginary part on its way to any real type but bool.
template <class To, class From> To cast(From x) {
  if constexpr (is_same<To, From>)
    return x;
  else if constexpr (is_same<To, bool>)
    return widen(x) != 0;
  else if constexpr (is_complex<To> && is_complex<From>)
    return To(x);
  else if constexpr (is_complex<To>)
    return To(cast<decltype(To::re)>(x));
  else if constexpr (is_complex<From>)
    return cast<To>(x.re);
  else if constexpr (is_same<To, float16>)
    return round_to_float16(round_to_odd(widen(x)));
  else if constexpr (is_same<To, bfloat16>)
    return round_to_bfloat16(round_to_odd(widen(x)));
  else if constexpr (Traits<From>::is_float && !Traits<To>::is_float)
    return saturate<To>(widen(x));
  else
    return To(widen(x));
}

} // namespace gpulua

// CUDA's maths library, from the host's: double, `f` and C++ float forms of each function.
#pragma once

#define GPULUA_UNARY(Result, name)                                                                 \
  extern "C" Result(double) name(double) noexcept;                                                 \
  extern "C" Result(float) name##f(float) noexcept;                                                \
  inline Result(float) name(float x) { return name##f(x); }
#define GPULUA_BINARY(name)                                                                        \
  extern "C" double name(double, double) noexcept;                                                 \
  extern "C" float name##f(float, float) noexcept;                                                 \
  inline float name(float x, float y) { return name##f(x, y); }
#define GPULUA_REAL(T) T
#define GPULUA_INT(T) int
#define GPULUA_LONG(T) long
#define GPULUA_LONG_LONG(T) long long

GPULUA_UNARY(GPULUA_REAL, acos)
GPULUA_UNARY(GPULUA_REAL, acosh)
GPULUA_UNARY(GPULUA_REAL, asin)
GPULUA_UNARY(GPULUA_REAL, asinh)
GPULUA_UNARY(GPULUA_REAL, atan)
GPULUA_UNARY(GPULUA_REAL, atanh)
GPULUA_UNARY(GPULUA_REAL, cbrt)
GPULUA_UNARY(GPULUA_REAL, ceil)
GPULUA_UNARY(GPULUA_REAL, cos)
GPULUA_UNARY(GPULUA_REAL, cosh)
GPULUA_UNARY(GPULUA_REAL, erf)
GPULUA_UNARY(GPULUA_REAL, erfc)
GPULUA_UNARY(GPULUA_REAL, exp)
GPULUA_UNARY(GPULUA_REAL, exp10)
GPULUA_UNARY(GPULUA_REAL, exp2)
GPULUA_UNARY(GPULUA_REAL, expm1)
GPULUA_UNARY(GPULUA_REAL, fabs)
GPULUA_UNARY(GPULUA_REAL, floor)
GPULUA_UNARY(GPULUA_REAL, lgamma)
GPULUA_UNARY(GPULUA_REAL, log)
GPULUA_UNARY(GPULUA_REAL, log10)
GPULUA_UNARY(GPULUA_REAL, log1p)
GPULUA_UNARY(GPULUA_REAL, log2)
GPULUA_UNARY(GPULUA_REAL, logb)
GPULUA_UNARY(GPULUA_REAL, nearbyint)
GPULUA_UNARY(GPULUA_REAL, rint)
GPULUA_UNARY(GPULUA_REAL, round)
GPULUA_UNARY(GPULUA_REAL, sin)
GPULUA_UNARY(GPULUA_REAL, sinh)
GPULUA_UNARY(GPULUA_REAL, sqrt)
GPULUA_UNARY(GPULUA_REAL, tan)
GPULUA_UNARY(GPULUA_REAL, tanh)
GPULUA_UNARY(GPULUA_REAL, tgamma)
GPULUA_UNARY(GPULUA_REAL, trunc)
GPULUA_UNARY(GPULUA_INT, ilogb)
GPULUA_UNARY(GPULUA_LONG, lrint)
GPULUA_UNARY(GPULUA_LONG, lround)
GPULUA_UNARY(GPULUA_LONG_LONG, llrint)
GPULUA_UNARY(GPULUA_LONG_LONG, llround)
GPULUA_BINARY(atan2)
GPULUA_BINARY(copysign)
GPULUA_BINARY(fdim)
GPULUA_BINARY(fmax)
GPULUA_BINARY(fmin)
GPULUA_BINARY(fmod)
GPULUA_BINARY(hypot)
GPULUA_BINARY(nextafter)
GPULUA_BINARY(pow)
GPULUA_BINARY(remainder)
#undef GPULUA_UNARY
#undef GPULUA_BINARY
#undef GPULUA_REAL
#undef GPULUA_INT
#undef GPULUA_LONG
#undef GPULUA_LONG_LONG

#define GPULUA_OTHERS(T, f)                                                                        \
  extern "C" {                                                                                     \
  T fma##f(T, T, T) noexcept;                                                                      \
  T frexp##f(T, int *) noexcept;                                                                   \
  T ldexp##f(T, int) noexcept;                                                                     \
  T modf##f(T, T *) noexcept;                                                                      \
  T nan##f(const char *) noexcept;                                                                 \
  T remquo##f(T, T, int *) noexcept;                                                               \
  T scalbn##f(T, int) noexcept;                                                                    \
  T scalbln##f(T, long) noexcept;                                                                  \
  void sincos##f(T, T *, T *) noexcept;                                                            \
  }                                                                                                \
  inline bool isnan(T x) { return __builtin_isnan(x); }                                            \
  inline bool isinf(T x) { return __builtin_isinf(x); }                                            \
  inline bool isfinite(T x) { return __builtin_isfinite(x); }                                      \
  inline bool signbit(T x) { return __builtin_signbit(x); }                                        \
  inline T abs(T x) { return fabs(x); }
GPULUA_OTHERS(double, )
GPULUA_OTHERS(float, f)
#undef GPULUA_OTHERS

inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline float frexp(float x, int *exponent) { return frexpf(x, exponent); }
inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
inline float modf(float x, float *whole) { return modff(x, whole); }
inline float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
inline float scalbn(float x, int exponent) { return scalbnf(x, exponent); }
inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
inline float pow(float x, int y) { return powf(x, (float)y); }
inline float fdividef(float x, float y) { return x / y; }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }

inline int abs(int x) { return x < 0 ? -x : x; }
inline long abs(long x) { return x < 0 ? -x : x; }
inline long long abs(long long x) { return x < 0 ? -x : x; }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }

#define GPULUA_EXTREMES(Result, T, U)                                                              \
  inline Result min(T x, U y) { return (Result)y < (Result)x ? y : x; }                            \
  inline Result max(T x, U y) { return (Result)y > (Result)x ? y : x; }
#define GPULUA_INTEGER_EXTREMES(T)                                                                 \
  GPULUA_EXTREMES(T, T, T)                                                                         \
  GPULUA_EXTREMES(unsigned T, unsigned T, unsigned T)                                              \
  GPULUA_EXTREMES(unsigned T, T, unsigned T)                                                       \
  GPULUA_EXTREMES(unsigned T, unsigned T, T)
#define GPULUA_REAL_EXTREMES(Result, T, U)                                                         \
  inline Result min(T x, U y) { return y < x || x != x ? y : x; }                                  \
  inline Result max(T x, U y) { return y > x || x != x ? y : x; }
GPULUA_INTEGER_EXTREMES(int)
GPULUA_INTEGER_EXTREMES(long)
GPULUA_INTEGER_EXTREMES(long long)
GPULUA_REAL_EXTREMES(float, float, float)
GPULUA_REAL_EXTREMES(double, double, double)
GPULUA_REAL_EXTREMES(double, float, double)
GPULUA_REAL_EXTREMES(double, double, float)
#undef GPULUA_REAL_EXTREMES
#undef GPULUA_INTEGER_EXTREMES
#undef GPULUA_EXTREMES
inline unsigned umin(unsigned x, unsigned y) { return min(x, y); }
inline unsigned umax(unsigned x, unsigned y) { return max(x, y); }
inline long long llmin(long long x, long long y) { return min(x, y); }
inline long long llmax(long long x, long long y) { return max(x, y); }
inline unsigned long long ullmin(unsigned long long x, unsigned long long y) { return min(x, y); }
inline unsigned long long ullmax(unsigned long long x, unsigned long long y) { return max(x, y); }

// The GPU's fast approximations are the accurate functions here. The compiler knows some of these
// names as its own built-ins, so they are macros.
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __fdividef fdividef

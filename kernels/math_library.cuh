// The operations of math.cuh that the maths library has, on floats and doubles.
#pragma once

#ifdef GPULUA_LIBMVEC
#include "cpu/vector_maths.cuh"
#else
#define GPULUA_VECTORISED GPULUA_UNARY
#define GPULUA_VECTORISED_FLOAT GPULUA_UNARY
#endif

namespace gpulua {

#define GPULUA_UNARY(name, function)                                                               \
  inline float name(float x) { return ::function##f(x); }                                          \
  inline double name(double x) { return ::function(x); }
#define GPULUA_BINARY(name, function)                                                              \
  inline float name(float a, float b) { return ::function##f(a, b); }                              \
  inline double name(double a, double b) { return ::function(a, b); }

// Past this angle CUDA takes a long way round. Kept apart, it is compiled once and not at each use.
#ifdef GPULUA_CPU
#define GPULUA_PERIODIC GPULUA_VECTORISED
#else
#define GPULUA_PERIODIC(name, function)                                                            \
  inline __attribute__((noinline)) float name##_far(float x) { return ::function##f(x); }          \
  inline float name(float x) {                                                                     \
    return ::fabsf(x) >= 105615.0f ? name##_far(x) : ::function##f(x);                             \
  }                                                                                                \
  inline double name(double x) { return ::function(x); }
#endif

GPULUA_UNARY(op_abs, fabs)
GPULUA_UNARY(op_sqrt, sqrt)
GPULUA_UNARY(op_rsqrt, rsqrt)
GPULUA_VECTORISED_FLOAT(op_exp, exp)
GPULUA_VECTORISED(op_expm1, expm1)
GPULUA_VECTORISED_FLOAT(op_log, log)
GPULUA_VECTORISED(op_log1p, log1p)
GPULUA_VECTORISED_FLOAT(op_log2, log2)
GPULUA_VECTORISED_FLOAT(op_log10, log10)
GPULUA_PERIODIC(op_sin, sin)
GPULUA_PERIODIC(op_cos, cos)
GPULUA_PERIODIC(op_tan, tan)
GPULUA_VECTORISED(op_asin, asin)
GPULUA_VECTORISED(op_acos, acos)
GPULUA_VECTORISED(op_atan, atan)
GPULUA_VECTORISED(op_sinh, sinh)
GPULUA_VECTORISED(op_cosh, cosh)
GPULUA_VECTORISED(op_tanh, tanh)
GPULUA_VECTORISED(op_asinh, asinh)
GPULUA_VECTORISED(op_acosh, acosh)
GPULUA_VECTORISED(op_atanh, atanh)
GPULUA_VECTORISED(op_erf, erf)
GPULUA_VECTORISED(op_erfc, erfc)
GPULUA_UNARY(op_lgamma, lgamma)
GPULUA_UNARY(op_floor, floor)
GPULUA_UNARY(op_ceil, ceil)
GPULUA_UNARY(op_round, rint)
GPULUA_UNARY(op_trunc, trunc)
#ifndef GPULUA_LIBMVEC
GPULUA_BINARY(op_atan2, atan2)
GPULUA_BINARY(library_hypot, hypot)
#endif
GPULUA_BINARY(library_max, fmax)
GPULUA_BINARY(op_nextafter, nextafter)
GPULUA_BINARY(op_power, pow)
GPULUA_BINARY(truncated_remainder, fmod)
GPULUA_BINARY(op_copysign, copysign)

#undef GPULUA_UNARY
#undef GPULUA_VECTORISED
#undef GPULUA_VECTORISED_FLOAT
#undef GPULUA_PERIODIC
#undef GPULUA_BINARY

inline void library_sincos(float x, float *sine, float *cosine) { ::sincosf(x, sine, cosine); }
inline void library_sincos(double x, double *sine, double *cosine) { ::sincos(x, sine, cosine); }

} // namespace gpulua

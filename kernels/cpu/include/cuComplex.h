// CUDA's complex numbers, as pairs of floats or doubles.
#pragma once

#define GPULUA_COMPLEX(Complex, Real, f)                                                           \
  typedef Real##2 Complex;                                                                         \
  inline Complex make_##Complex(Real __re, Real __im) { return {__re, __im}; }                     \
  inline Real cuCreal##f(Complex __z) { return __z.x; }                                            \
  inline Real cuCimag##f(Complex __z) { return __z.y; }                                            \
  inline Real cuCabs##f(Complex __z) { return hypot(__z.x, __z.y); }                               \
  inline Complex cuConj##f(Complex __z) { return {__z.x, -__z.y}; }                                \
  inline Complex cuCadd##f(Complex __a, Complex __b) { return {__a.x + __b.x, __a.y + __b.y}; }    \
  inline Complex cuCsub##f(Complex __a, Complex __b) { return {__a.x - __b.x, __a.y - __b.y}; }    \
  inline Complex cuCmul##f(Complex __a, Complex __b) {                                             \
    return {__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x};                         \
  }                                                                                                \
  inline Complex cuCfma##f(Complex __a, Complex __b, Complex __c) {                                \
    return cuCadd##f(cuCmul##f(__a, __b), __c);                                                    \
  }                                                                                                \
  inline Complex cuCdiv##f(Complex __a, Complex __b) {                                             \
    Real __length = cuCabs##f(__b);                                                                \
    Complex __turned = cuCmul##f(__a, {__b.x / __length, -__b.y / __length});                      \
    return {__turned.x / __length, __turned.y / __length};                                         \
  }
GPULUA_COMPLEX(cuFloatComplex, float, f)
GPULUA_COMPLEX(cuDoubleComplex, double, )
#undef GPULUA_COMPLEX

typedef cuFloatComplex cuComplex;
inline cuComplex make_cuComplex(float __re, float __im) { return {__re, __im}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex __z) { return {__z.x, __z.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex __z) {
  return {(float)__z.x, (float)__z.y};
}

// Operations that have a quicker form when their result is rounded to a half.
#pragma once

#include "element.cuh"
#include "math_library.cuh"

namespace gpulua {

// A quotient of two halves is never so near a point where its rounding changes that these quicker
// ways could give another half. Quotients with one divisor share its reciprocal.
template <class Half> GPULUA_INLINE float divide_halves(float a, float b) {
#ifdef GPULUA_CPU
  return a / b;
#else
  float quotient, reciprocal;
  if constexpr (is_same<Half, bfloat16>) {
    asm("div.full.f32 %0, %1, %2;" : "=f"(quotient) : "f"(a), "f"(b));
    return quotient;
  }
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
  quotient = a * reciprocal;
  float better = fmaf(fmaf(-quotient, b, a), reciprocal, quotient);
  return fabsf(better) > 0 ? better : quotient;
#endif
}

// The divisor is no half here, but the error is far below that of rounding to one.
template <class Half> GPULUA_INLINE float sigmoid_halves(float x) {
  return divide_halves<Half>(1, 1 + op_exp(-x));
}

} // namespace gpulua

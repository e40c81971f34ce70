// What generated code builds on (see src/fuse/codegen.c).
#pragma once

#include "fused/parameters.h"
#include "math.cuh"

// Inlining keeps the GPU's values in registers; on the CPU, forcing it only slows the compiler.
#ifdef GPULUA_CPU
#define GPULUA_INLINE inline
#define GPULUA_UNROLL
#define GPULUA_KEEP_LOOP
#else
#define GPULUA_INLINE __forceinline__
#define GPULUA_UNROLL _Pragma("unroll")
#define GPULUA_KEEP_LOOP _Pragma("unroll 1")
#endif

namespace gpulua {

// A constant takes one word, or two if it has 16 bytes.
template <class T> GPULUA_INLINE T from_bits(const uint64 *words) {
  union {
    uint64 words[2];
    T value;
  } both = {{words[0], words[sizeof(T) > 8]}};
  return both.value;
}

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

// Moved in one access.
template <class T, int N> struct alignas(sizeof(T) * N) Vector { T lanes[N]; };

} // namespace gpulua

// What generated code builds on (see src/fuse/codegen.c).
#pragma once

#include "basics.cuh"
#include "fused/parameters.h"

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

// Moved in one access.
template <class T, int N> struct alignas(sizeof(T) * N) Vector { T lanes[N]; };

} // namespace gpulua

// What generated code builds on (see src/fuse/codegen.c).
#pragma once

#include "math.cuh"

// Inlining keeps the GPU's values in registers; on the CPU, forcing it only slows the compiler.
#ifdef GPULUA_CPU
#define GPULUA_INLINE inline
#define GPULUA_UNROLL
#else
#define GPULUA_INLINE __forceinline__
#define GPULUA_UNROLL _Pragma("unroll")
#endif

namespace gpulua {

template <class T> GPULUA_INLINE T from_bits(uint64 bits) {
  union {
    uint64 bits;
    T value;
  } both = {bits};
  return both.value;
}

// Moved in one access.
template <class T, int N> struct alignas(sizeof(T) * N) Vector { T lanes[N]; };

} // namespace gpulua

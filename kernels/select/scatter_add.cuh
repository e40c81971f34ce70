// Scattering by atomic addition, for every dtype. Signed integers come as the unsigned ones of
// their size, which wrap alike.
#pragma once

#include "element.cuh"
#include "select/gather.cuh"

namespace gpulua {

// For a type that has no atomic addition of its own: swaps the aligned word that holds the element.
template <typename T> __device__ void add_within_word(T *target, T value) {
  unsigned long long address = (unsigned long long)target;
  unsigned *word = (unsigned *)(address & ~3ull);
  unsigned shift = 8 * unsigned(address & 3), field = ((1u << 8 * sizeof(T)) - 1) << shift;
  unsigned expected, seen = *(volatile unsigned *)word;
  do {
    expected = seen;
    unsigned bits = expected >> shift;
    T element;
    memcpy(&element, &bits, sizeof(T));
    element = cast<T>(widen(element) + widen(value));
    memcpy(&bits, &element, sizeof(T));
    seen = atomicCAS(word, expected, (expected & ~field) | (bits << shift & field));
  } while (seen != expected);
}

struct Accumulate {
  template <typename T> __device__ static void write(T *target, T value) {
    if constexpr (sizeof(T) < 4)
      add_within_word(target, value);
    else
      atomicAdd(target, value);
  }

  template <typename T> __device__ static void write(Complex<T> *target, Complex<T> value) {
    write(&target->re, value.re);
    write(&target->im, value.im);
  }

  __device__ static void write(bool *target, bool value) {
    if (value) *target = true;
  }

#if !defined(GPULUA_CPU) && __CUDA_ARCH__ < 600
  __device__ static void write(double *target, double value) {
    uint64 *word = (uint64 *)target, expected, seen = *(volatile uint64 *)word;
    do {
      expected = seen;
      seen = atomicCAS(word, expected, bit_cast<uint64>(bit_cast<double>(expected) + value));
    } while (seen != expected);
  }
#endif
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 700
  __device__ static void write(float16 *target, float16 value) {
    asm volatile("red.add.noftz.f16 [%0], %1;" ::"l"(target), "h"(value.bits) : "memory");
  }
#endif
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 900
  __device__ static void write(bfloat16 *target, bfloat16 value) {
    asm volatile("red.add.noftz.bf16 [%0], %1;" ::"l"(target), "h"(value.bits) : "memory");
  }
#endif
};

template <typename T, typename Position>
__global__ void __launch_bounds__(GATHER_THREADS) scatter_add(GatherParameters p) {
  Places places = find_places<Position>(p);
  write_places<Accumulate, T>(p, places);
  report_bad_position(p, places);
}

} // namespace gpulua

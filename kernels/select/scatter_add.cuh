// Scattering by atomic addition, for every dtype. Signed integers come as the unsigned ones of
// their size, which wrap alike.
#pragma once

#include "element.cuh"
#include "select/gather.cuh"

namespace gpulua {

template <int BYTES> struct AtomicWord { typedef unsigned Type; };
template <> struct AtomicWord<8> { typedef uint64 Type; };

// For what has no atomic instruction of its own: swaps the aligned word that holds the element.
template <typename T, typename Update> __device__ void update_atomically(T *target, Update update) {
  typedef typename AtomicWord<sizeof(T)>::Type Word;
  uint64 address = (uint64)target, within = address % sizeof(Word);
  Word *word = (Word *)(address - within), field = ~Word(0) >> 8 * (sizeof(Word) - sizeof(T));
  for (Word seen = *(volatile Word *)word, expected = ~seen; seen != expected;) {
    expected = seen;
    Word bits = expected >> 8 * within;
    T element;
    memcpy(&element, &bits, sizeof(T));
    element = update(element);
    memcpy(&bits, &element, sizeof(T));
    Word wanted = (expected & ~(field << 8 * within)) | (bits & field) << 8 * within;
    if (wanted != expected) seen = atomicCAS(word, expected, wanted);
  }
}

struct Accumulate {
  template <typename T> __device__ static void write(T *target, T value) {
    if constexpr (sizeof(T) < 4)
      update_atomically(target, [&](T held) { return cast<T>(widen(held) + widen(value)); });
    else
      atomicAdd(target, value);
  }

  template <typename T> __device__ static void write(Complex<T> *target, Complex<T> value) {
    write(&target->re, value.re);
    write(&target->im, value.im);
  }

  // Reading first spares most writes when positions repeat.
  __device__ static void write(bool *target, bool value) {
    if (value && !*target) *target = true;
  }

#if !defined(GPULUA_CPU) && __CUDA_ARCH__ < 600
  __device__ static void write(double *target, double value) {
    update_atomically(target, [&](double held) { return held + value; });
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
  await_last_kernel();
  Places places = find_places<Position>(p);
  write_places<Accumulate, T>(p, places);
  report_bad_position(p, places);
}

} // namespace gpulua

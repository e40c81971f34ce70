// Random arrays. Each Philox counter makes one fixed run of elements, so the values depend on the
// seed and the counter alone, never on the device or the launch.
#pragma once

#include "math.cuh"
#include "philox.cuh"
#include "random_parameters.h"

namespace gpulua {

template <class T, int Count> struct alignas(Count * sizeof(T)) RandomRun {
  static constexpr int COUNT = Count;
  T items[Count];
};

struct Draw {
  uint64 seed, counter;

  // Streams count down from the last, away from those that users' kernels choose.
  template <class Word> RandomRun<Word, 16 / sizeof(Word)> words(unsigned attempt = 0) const {
    uint4 bits = philox(seed, counter, ~uint64(attempt));
    RandomRun<Word, 16 / sizeof(Word)> run;
    memcpy(&run, &bits, sizeof run);
    return run;
  }
};

// Evenly spaced values that the type holds exactly, so that none rounds up to 1.
inline float unit_float(unsigned word) { return float(word >> 8) * 0x1p-24f; }
inline double unit_double(uint64 word) { return double(word >> 11) * 0x1p-53; }

template <class T> struct Uniform {
  typedef RandomRun<T, sizeof(T) == 8 ? 2 : 4> Run;

  static Run make(const Draw &draw, const DrawParameters &) {
    Run run;
    if constexpr (is_same<T, double>) {
      auto words = draw.words<uint64>();
      for (int i = 0; i < Run::COUNT; i++) run.items[i] = unit_double(words.items[i]);
    } else {
      // A half is that float cut short, so it is never 1, and 0 no more often.
      constexpr int digits = is_same<T, float> ? 24 : is_same<T, float16> ? 11 : 8;
      auto words = draw.words<unsigned>();
      for (int i = 0; i < Run::COUNT; i++) {
        unsigned bits = __float_as_uint(unit_float(words.items[i]));
        run.items[i] = cast<T>(__uint_as_float(bits & ~0u << (24 - digits)));
      }
    }
    return run;
  }
};

// By the Box-Muller transform. The logarithm's argument is in (0, 1].
template <class T> struct Normal {
  typedef typename Uniform<T>::Run Run;

  static Run make(const Draw &draw, const DrawParameters &) {
    Run run;
    if constexpr (is_same<T, double>) {
      auto words = draw.words<uint64>();
      double radius = sqrt(-2 * log((double(words.items[0]) + 0.5) * 0x1p-64)), sine, cosine;
      sincospi(2 * unit_double(words.items[1]), &sine, &cosine);
      run = {{radius * cosine, radius * sine}};
    } else {
      auto words = draw.words<unsigned>();
      for (int i = 0; i < Run::COUNT; i += 2) {
        float radius = sqrtf(-2 * logf((float(words.items[i]) + 0.5f) * 0x1p-32f)), sine, cosine;
        sincospif(2 * unit_float(words.items[i + 1]), &sine, &cosine);
        run.items[i] = cast<T>(radius * cosine);
        run.items[i + 1] = cast<T>(radius * sine);
      }
    }
    return run;
  }
};

// Lemire's method: the high half of word * range is uniform, once the few words whose low half is
// under the surplus have been drawn again. Signed values come by wrapping.
template <class T> struct Integers {
  typedef decltype(wrapping(T())) Word;
  typedef RandomRun<T, 16 / sizeof(Word)> Run;

  static uint64 scale(unsigned word, uint64 range) { return word * range >> 32; }
  static uint64 scale(uint64 word, uint64 range) { return range ? __umul64hi(word, range) : word; }

  static Run make(const Draw &draw, const DrawParameters &p) {
    Run run = {};
    unsigned wanted = (1u << Run::COUNT) - 1;
    for (unsigned attempt = 0; wanted; attempt++) {
      auto words = draw.words<Word>(attempt);
      for (int i = 0; i < Run::COUNT; i++) {
        if (!(wanted >> i & 1) || words.items[i] * Word(p.range) < Word(p.surplus)) continue;
        run.items[i] = T(p.least + scale(words.items[i], p.range));
        wanted &= ~(1u << i);
      }
    }
    return run;
  }
};

template <template <class> class Distribution, class T>
__global__ void __launch_bounds__(RANDOM_THREADS) fill_random(RandomParameters p) {
  await_last_kernel();
  typedef typename Distribution<T>::Run Run;
  const DrawParameters &draw = p.draw;
  uint64 seed = draw.base ? draw.base[0] : draw.seed;
  uint64 counter = draw.counter + (draw.base ? draw.base[1] : 0);
  int64 number = int64(blockIdx.x) * (RANDOM_THREADS * RANDOM_DRAWS_PER_THREAD) + threadIdx.x;
#pragma unroll 1
  for (int turn = 0; turn < RANDOM_DRAWS_PER_THREAD; turn++, number += RANDOM_THREADS) {
    int64 left = p.size - number * Run::COUNT;
    if (left <= 0) return;
    Run run = Distribution<T>::make(Draw{seed, counter + number}, draw);
    if (left >= Run::COUNT)
      ((Run *)p.out)[number] = run;
    else
      for (int i = 0; i < Run::COUNT - 1; i++)
        if (i < left) ((T *)p.out)[number * Run::COUNT + i] = run.items[i];
  }
}

} // namespace gpulua

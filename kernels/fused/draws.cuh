// Random arrays as inputs: the values that kernels/random.cuh would have stored.
#pragma once

#include "random.cuh"

namespace gpulua {

// `words` holds a DrawParameters. The first element's position is a multiple of N.
template <template <class> class Distribution, class T, bool IN_GRAPH, int N>
GPULUA_INLINE Vector<T, N> draw(const uint64 *words, Offset first) {
  typedef typename Distribution<T>::Run Run;
  const DrawParameters &p = *reinterpret_cast<const DrawParameters *>(words);
  uint64 seed = IN_GRAPH ? p.base[0] : p.seed;
  uint64 counter = p.counter + (IN_GRAPH ? p.base[1] : 0) + Index(first) / Run::COUNT;
  Run run = Distribution<T>::make(Draw{seed, counter}, p);
  static_assert(N <= Run::COUNT);
  Vector<T, N> vector;
  GPULUA_UNROLL
  for (int k = 0; k < Run::COUNT; k++)
    if (k < N || k / N == Index(first) % Run::COUNT / N) vector.lanes[k % N] = run.items[k];
  return vector;
}

} // namespace gpulua

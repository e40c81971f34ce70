// Binary searches of a sorted vector, for the values of a Source. Each block keeps the first steps
// in shared memory, as a tree laid out level by level: in sorted order, the elements that a warp
// reads in one step would all lie in one bank.
#pragma once

#include "sort/recode.cuh"
#include "sort/search_parameters.h"

namespace gpulua {

template <class T> struct SortedVector {
  typedef typename Coding<T>::Key Key;
  static constexpr Key LAST = ~Key(0);

  const SearchParameters &p;
  Key *tree; // node n has the children 2n and 2n + 1

  __forceinline__ Key key_at(int64 index) const {
    return index < p.length ? Coding<T>::order(static_cast<const T *>(p.sorted)[index]) : LAST;
  }

  __forceinline__ void plant() const {
#pragma unroll 4
    for (unsigned pivot = 1 + threadIdx.x; pivot >> p.levels == 0; pivot += blockDim.x)
      tree[(pivot | 1u << p.levels) >> __ffs(pivot)] = key_at(pivot * p.gap - 1);
    __syncthreads();
  }

  // A value goes after the elements whose keys are below its bound. Only past the last key, where
  // it goes after them all, can the bound wrap round.
  template <int N> __forceinline__ void find(const T *values, int64 *positions) const {
    Key bounds[N];
    unsigned nodes[N];
#pragma unroll
    for (int i = 0; i < N; i++) {
      bounds[i] = Key(Coding<T>::order(values[i])) + p.after_equals;
      nodes[i] = 1;
    }
#pragma unroll 4
    for (int level = 0; level < p.levels; level++)
#pragma unroll
      for (int i = 0; i < N; i++) nodes[i] = 2 * nodes[i] + (tree[nodes[i]] < bounds[i]);
#pragma unroll
    for (int i = 0; i < N; i++) positions[i] = (nodes[i] - (1u << p.levels)) * p.gap;
    for (int64 choices = p.gap; choices > 1; choices -= choices >> 1)
#pragma unroll
      for (int i = 0; i < N; i++)
        if (key_at(positions[i] + (choices >> 1) - 1) < bounds[i]) positions[i] += choices >> 1;
#pragma unroll
    for (int i = 0; i < N; i++)
      positions[i] = 1 + (p.after_equals && bounds[i] == 0 ? p.length : positions[i]);
  }
};

struct alignas(16) PositionPair {
  int64 first, second;
};

__global__ void __launch_bounds__(SEARCH_THREADS) search_sorted(Source source, SearchParameters p) {
  await_last_kernel();
  typedef SortedVector<Source::Value> Sorted;
  __shared__ Sorted::Key tree[1 << SEARCH_LEVELS];
  Sorted sorted = {p, tree};
  sorted.plant();

  // Runs of two, so that a warp's stores are one stretch of memory.
  int64 begin = blockIdx.x * p.share, end = p.size - begin < p.share ? p.size : begin + p.share;
  int64 next = begin + 2 * threadIdx.x, stride = 2 * blockDim.x;
  for (; next + (SEARCH_RUN - 1) * stride + 2 <= end; next += SEARCH_RUN * stride) {
    Source::Value values[2 * SEARCH_RUN];
    int64 positions[2 * SEARCH_RUN];
#pragma unroll
    for (int i = 0; i < SEARCH_RUN; i++)
      source.load<2>(Source::Index(next + i * stride), values + 2 * i);
    sorted.find<2 * SEARCH_RUN>(values, positions);
#pragma unroll
    for (int i = 0; i < SEARCH_RUN; i++)
      *(PositionPair *)(p.positions + next + i * stride) = {positions[2 * i], positions[2 * i + 1]};
  }
  for (; next < end; next += stride)
#pragma unroll 1
    for (int64 i = next; i < next + 2 && i < end; i++) {
      Source::Value value = source.at(Source::Index(i));
      int64 position;
      sorted.find<1>(&value, &position);
      p.positions[i] = position;
    }
}

} // namespace gpulua

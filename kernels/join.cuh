// Joins any number of arrays. Threads follow the result's order, so that their writes are
// coalesced.
#pragma once

#include "element.cuh"
#include "join_parameters.h"
#include "select/walk.cuh"

namespace gpulua {

// Parts are most often of one length, so the search starts with the part that this would give.
inline const JoinPart &find_part(const JoinParameters &p, int64 position) {
  int64 low = 0, high = p.count - 1, guess = int64((position + 0.5f) * p.parts_per_position);
  if (guess < high && p.parts[guess].start <= position && position < p.parts[guess + 1].start)
    return p.parts[guess];
  while (low < high) {
    int64 middle = (low + high + 1) / 2;
    if (p.parts[middle].start <= position)
      low = middle;
    else
      high = middle - 1;
  }
  return p.parts[low];
}

template <class Word> __global__ void __launch_bounds__(JOIN_THREADS) join(JoinParameters p) {
  await_last_kernel();
  int64 element = int64(blockIdx.x) * (JOIN_THREADS * JOIN_BATCH) + threadIdx.x;
#pragma unroll 1
  for (int turn = 0; turn < JOIN_BATCH && element < p.size; turn++, element += JOIN_THREADS) {
    auto [outer, position, inner] = locate(p.walk, element);
    const JoinPart &part = find_part(p, position);
    int64 offset = outer * part.strides[0] + (position - part.start) * part.strides[1] +
                   inner * part.strides[2];
    if (part.data)
      static_cast<Word *>(p.out)[element] = static_cast<const Word *>(part.data)[offset];
  }
}

} // namespace gpulua

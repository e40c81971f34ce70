// Stores an expression. Each thread loads UNROLL vectors, a block apart, before it computes any.
#pragma once

#include "fused/parameters.h"

namespace gpulua {

template <int N>
GPULUA_INLINE void store(const Source &source, const Loaded<N> &loaded, Output *to) {
  Vector<Output, N> result;
  GPULUA_UNROLL
  for (int lane = 0; lane < N; lane++)
    result.lanes[lane] = cast<Output>(source.compute(loaded, lane));
  *reinterpret_cast<Vector<Output, N> *>(to) = result;
}

__global__ void map(Source source, MapParameters parameters) {
  Output *output = static_cast<Output *>(parameters.output);
  Index count = Index(parameters.count), whole = count - count % WIDTH;
  Index first = (Index(blockIdx.x) * UNROLL * blockDim.x + threadIdx.x) * WIDTH;
  Index step = blockDim.x * WIDTH;
  Loaded<WIDTH> loaded[UNROLL];
  Offset targets[UNROLL];
  if (first < whole) {
    // A thread near the end loads its first vector again, which keeps the loads free of branches.
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++) {
      Index i = first + k * step;
      Offsets at = source.locate<0>(i < whole ? i : first);
      loaded[k] = source.fetch<WIDTH>(at);
      targets[k] = at.of[0];
    }
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++)
      if (first + k * step < whole) store(source, loaded[k], output + targets[k]);
  }
  if (WIDTH > 1 && blockIdx.x == 0 && threadIdx.x < count - whole) {
    Offsets at = source.locate<0>(whole + threadIdx.x);
    store(source, source.fetch<1>(at), output + at.of[0]);
  }
}

} // namespace gpulua

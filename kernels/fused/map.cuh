// Stores a program with no reductions. Each thread loads UNROLL vectors, a block apart, before it
// computes any.
#pragma once

#include "fused/results.cuh"

namespace gpulua {

GPULUA_INLINE void map_block(const Operands &operands, MapParameters parameters) {
  Index count = Index(parameters.count), whole = count - count % WIDTH;
  Index first = (Index(blockIdx.x) * UNROLL * MAP_THREADS + threadIdx.x) * WIDTH;
  constexpr Index STEP = MAP_THREADS * WIDTH;
  Row none;
  if constexpr (UNROLL == 1) {
    if (first < whole) store(operands, fetch<WIDTH>(operands, operands.locate<0>(first)), none);
  } else if (first < whole) {
    Loaded<WIDTH> loaded[UNROLL];
    // A thread near the end loads its first vector again, which keeps the loads free of branches.
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++) {
      Index i = first + k * STEP;
      loaded[k] = fetch<WIDTH>(operands, operands.locate<0>(i < whole ? i : first));
    }
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++)
      if (first + k * STEP < whole) store(operands, loaded[k], none);
  }
#if GPULUA_RAGGED
  if (blockIdx.x == 0 && threadIdx.x < count - whole)
    store(operands, fetch<1>(operands, operands.locate<0>(whole + threadIdx.x)), none);
#endif
}

// A template, so that it is compiled only if it is the kernel asked for.
template <int = 0> __global__ void map(Operands operands, MapParameters parameters) {
  await_last_kernel();
  map_block(operands, parameters);
}

} // namespace gpulua

// Stores a program with no reductions. Each thread loads UNROLL vectors, a block apart, before it
// computes any.
#pragma once

#include "fused/results.cuh"

namespace gpulua {

// A kernel of its own, unless it is to be part of another.
#ifndef GPULUA_MAP_KIND
#define GPULUA_MAP_KIND __global__
#endif
GPULUA_MAP_KIND void map(Operands operands, MapParameters parameters) {
  await_last_kernel();
  Index count = Index(parameters.count), whole = count - count % WIDTH;
  Index first = (Index(blockIdx.x) * UNROLL * MAP_THREADS + threadIdx.x) * WIDTH;
  if (first < whole) {
#if GPULUA_UNROLLS
    constexpr Index STEP = MAP_THREADS * WIDTH;
    Loaded<WIDTH> loaded[UNROLL];
    // A thread near the end loads its first vector again, which keeps the loads free of branches.
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++) {
      Index i = first + k * STEP;
      GPULUA_LOAD(WIDTH, loaded[k], {}, 0, i < whole ? i : first);
    }
    GPULUA_UNROLL
    for (int k = 0; k < UNROLL; k++)
      if (first + k * STEP < whole) GPULUA_STORE(loaded[k]);
#else
    Loaded<WIDTH> loaded;
    GPULUA_LOAD(WIDTH, loaded, {}, 0, first);
    GPULUA_STORE(loaded);
#endif
  }
#if GPULUA_RAGGED
  if (blockIdx.x == 0 && threadIdx.x < count - whole) {
    Loaded<1> loaded;
    GPULUA_LOAD(1, loaded, {}, 0, whole + threadIdx.x);
    GPULUA_STORE_ONE(loaded);
  }
#endif
}

} // namespace gpulua

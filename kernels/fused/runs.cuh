// Stores a program with no reductions, on a device with few threads. Each thread takes a run of
// elements and steps along the last axis, in a loop that the host's compiler can vectorise.
#pragma once

#include "fused/results.cuh"

namespace gpulua {

__global__ __attribute__((flatten)) void map_runs(Operands operands, MapParameters parameters) {
  Index length = Index(operands.axes[ALONG].length);
  Index i = Index(blockIdx.x) * MAP_RUN, end = Index(parameters.count);
  if (end - i > MAP_RUN) end = i + MAP_RUN;
  Row none;
  while (i < end) {
    Offsets start = operands.locate<0>(i);
    Offset count = Offset(length - i % length < end - i ? length - i % length : end - i);
    // An output overlaps an input only position for position.
#pragma GCC ivdep
    for (Offset k = 0; k < count; k++) {
      Offsets at;
#pragma GCC unroll 32
      for (int group = 0; group < GROUPS; group++) {
        Offset stride = Offset(operands.axes[ALONG].strides[group]);
        at.of[group] = start.of[group] + (UNIT >> group & 1       ? k
                                          : REPEATED >> group & 1 ? 0
                                                                  : k * stride);
      }
      store(operands, fetch<1>(operands, at), none);
    }
    i += count;
  }
}

} // namespace gpulua

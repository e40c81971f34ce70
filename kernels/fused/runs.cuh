// Stores a program with no reductions, on a device with few threads. Each takes a run of elements.
#pragma once

#include "fused/results.cuh"
#include "fused/walk.cuh"

namespace gpulua {

static __global__ __attribute__((flatten)) void map_runs(Operands operands,
                                                         MapParameters parameters) {
  await_last_kernel();
  Index first = Index(blockIdx.x) * MAP_RUN;
  walk<0>(operands, {}, first, op_minimum<Offset>(parameters.count - first, MAP_RUN),
          [&](const Loaded<1> &loaded, Offset) { GPULUA_STORE_ONE(loaded); });
}

} // namespace gpulua

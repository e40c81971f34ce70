// Stores an expression that vectors cannot serve, on a device with few threads. Each thread takes a
// run of elements and steps along the last axis, so it divides once a row, not once an element.
#pragma once

#include "fused/parameters.h"

namespace gpulua {

__global__ __attribute__((flatten)) void map_runs(Source source, MapParameters parameters) {
  Output *output = static_cast<Output *>(parameters.output);
  const Source::Axis &row = source.axes[AXES - 1];
  Index i = Index(blockIdx.x) * MAP_RUN, end = Index(parameters.count);
  if (end - i > MAP_RUN) end = i + MAP_RUN;
  while (i < end) {
    Offsets at = source.locate<0>(i);
    Index left = Index(row.length) - i % Index(row.length);
    if (left > end - i) left = end - i;
    for (i += left; left > 0; left--) {
      output[at.of[0]] = cast<Output>(source.compute(source.fetch<1>(at), 0));
#pragma GCC unroll 32
      for (int group = 0; group < GROUPS; group++) at.of[group] += Offset(row.strides[group]);
    }
  }
}

} // namespace gpulua

// Copies the gaps that a view leaves in its buffer; blockIdx.y picks the kind of gap.
#pragma once

#include "element.cuh"
#include "rim_parameters.h"

namespace gpulua {

template <class T> __global__ void copy_rim(RimParameters rim) {
  await_last_kernel();
  RimGap gap = rim.gaps[blockIdx.y];
  long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= gap.count) return;
  long long at = gap.start + i % gap.run, rest = i / gap.run;
  for (int axis = int(gap.axes) - 1; axis >= 0; axis--) {
    long long length = rim.lengths[axis] - (axis == gap.axes - 1);
    at += rest % length * rim.strides[axis];
    rest /= length;
  }
  static_cast<T *>(rim.to)[at] = static_cast<const T *>(rim.from)[at];
}

} // namespace gpulua

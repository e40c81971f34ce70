// Copies the gaps that a view leaves in its buffer.
#pragma once

#include "element.cuh"
#include "rim_parameters.h"

namespace gpulua {

// A thread copies one element.
template <class T> void copy_gaps(const RimParameters &rim) {
  long long i = (long long)(blockIdx.x - rim.first_block) * RIM_THREADS + threadIdx.x;
  int which = 0;
  for (; i >= rim.gaps[which].count; which++) {
    if (which + 1 == RIM_ENDS + rim.axes) return;
    i -= rim.gaps[which].count;
  }
  RimGap gap = rim.gaps[which];
  long long at = gap.start + i % gap.run, rest = i / gap.run;
  for (int axis = which - RIM_ENDS; axis >= 0; axis--) {
    long long length = rim.lengths[axis] - (axis == which - RIM_ENDS);
    at += rest % length * rim.strides[axis];
    rest /= length;
  }
  static_cast<T *>(rim.to)[at] = static_cast<const T *>(rim.from)[at];
}

template <class T> __global__ void copy_rim(RimParameters rim) {
  await_last_kernel();
  copy_gaps<T>(rim);
}

} // namespace gpulua

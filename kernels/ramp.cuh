// Evenly spaced values. Each block fills one run of the output.
#pragma once

#include "element.cuh"
#include "ramp_parameters.h"

namespace gpulua {

template <class T> __device__ T ramp_value(const RampParameters &ramp, long long k) {
  if (ramp.is_whole) // the product may wrap around even though the sum fits
    return cast<T>((long long)(ramp.whole_first + (unsigned long long)k * ramp.whole_step));
  double value = k == ramp.count - 1 ? ramp.last : ramp.first + (double)k * ramp.step;
  return cast<T>(ramp.rounds_down ? floor(value) : value);
}

template <class T> __global__ void ramp(RampParameters ramp) {
  await_last_kernel();
  long long start = blockIdx.x * ramp.per_block;
  long long end = start + ramp.per_block < ramp.count ? start + ramp.per_block : ramp.count;
  for (long long k = start + threadIdx.x; k < end; k += blockDim.x)
    static_cast<T *>(ramp.out)[k] = ramp_value<T>(ramp, k);
}

} // namespace gpulua

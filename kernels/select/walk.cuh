// Turning element numbers into addresses.
#pragma once

#include "select/parameters.h"

namespace gpulua {

// Returns the remainder, and leaves the quotient in `number`.
__device__ __forceinline__ long long split_off(long long &number, const WalkLength &length) {
  long long quotient = __umul64hi(2ull * number, length.multiplier) >> length.shift;
  long long remainder = number - quotient * length.value;
  number = quotient;
  return remainder;
}

struct WalkOffsets {
  long long indexed, positions, values;

  __device__ void advance(long long count, const long long (&strides)[WALK_ARRAYS]) {
    indexed += count * strides[WALK_INDEXED];
    positions += count * strides[WALK_POSITIONS];
    values += count * strides[WALK_VALUES];
  }
};

__device__ __forceinline__ WalkOffsets locate(const Walk &walk, long long element) {
  WalkOffsets offsets = {};
#pragma unroll 1
  for (int axis = walk.ndim - 1; axis > 0; axis--)
    offsets.advance(split_off(element, walk.lengths[axis]), walk.strides[axis]);
  offsets.advance(element, walk.strides[0]);
  return offsets;
}

} // namespace gpulua

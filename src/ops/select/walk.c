#include "ops/select/walk.h"

WalkLength walk_length(int64_t value) {
  int shift = value == 1 ? 0 : 64 - __builtin_clzll((uint64_t)value - 1);
  __uint128_t scale = (__uint128_t)1 << (63 + shift);
  return (WalkLength){value, (uint64_t)(scale / (uint64_t)value) + 1, shift};
}

// Whether an axis of this length and these strides runs on from the walk's last, in every array.
static bool continues(const Walk *walk, int64_t length, const int64_t strides[]) {
  if (walk->ndim == 0) return false;
  for (int array = 0; array < WALK_ARRAYS; array++)
    if (walk->strides[walk->ndim - 1][array] != length * strides[array]) return false;
  return true;
}

Walk walk_over(const Shape *shape, int64_t strides[MAX_AXES][WALK_ARRAYS]) {
  Walk walk = {0};
  for (int axis = 0; axis < shape->ndim; axis++) {
    int64_t length = shape->lengths[axis];
    if (length == 1) continue;
    if (continues(&walk, length, strides[axis])) length *= walk.lengths[--walk.ndim].value;
    walk.lengths[walk.ndim] = walk_length(length);
    for (int array = 0; array < WALK_ARRAYS; array++)
      walk.strides[walk.ndim][array] = strides[axis][array];
    walk.ndim++;
  }
  if (walk.ndim == 0) walk.lengths[walk.ndim++] = walk_length(1);
  return walk;
}

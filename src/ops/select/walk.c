#include "ops/select/walk.h"

#include "array/collapse.h"
#include "base/divider.h"

WalkLength walk_length(int64_t value) {
  Divider divider = divider_for((uint64_t)value, 63);
  return (WalkLength){value, divider.multiplier, divider.shift};
}

Walk walk_over(const Shape *shape, int64_t strides[MAX_AXES][WALK_ARRAYS]) {
  int64_t by_array[WALK_ARRAYS][MAX_AXES];
  const int64_t *rows[WALK_ARRAYS];
  for (int array = 0; array < WALK_ARRAYS; array++) {
    for (int axis = 0; axis < shape->ndim; axis++) by_array[array][axis] = strides[axis][array];
    rows[array] = by_array[array];
  }
  MergedAxis merged[MAX_AXES];
  Walk walk = {.ndim = collapse_axes(shape->lengths, NULL, shape->ndim, rows, WALK_ARRAYS, merged)};
  for (int axis = 0; axis < walk.ndim; axis++) {
    walk.lengths[axis] = walk_length(merged[axis].length);
    for (int array = 0; array < WALK_ARRAYS; array++)
      walk.strides[axis][array] = strides[merged[axis].innermost][array];
  }
  if (walk.ndim == 0) walk.lengths[walk.ndim++] = walk_length(1);
  return walk;
}

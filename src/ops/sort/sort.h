// Stable ascending sorts along one axis. NaNs of either sign come last, and -0 equals 0.
#pragma once

#include "array/array.h"

typedef enum {
  SORT_VALUES,
  SORT_POSITIONS, // int64, counted from 1
} SortResult;

Status sort(const Array *array, SortResult result, int axis, Array *out);

// The reverse, except that equal elements still keep their order.
Status sort_descending(const Array *array, SortResult result, int axis, Array *out);

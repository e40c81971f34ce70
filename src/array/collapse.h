// Taking neighbouring axes as one, where several arrays all step evenly through them.
#pragma once

#include "array/layout.h"

typedef struct {
  int64_t length;
  int innermost; // of the axes that it stands for; its strides are that one's
} MergedAxis;

// Merges the axes, which are taken in `order` or else as they come, and leaves out those of
// length 1. `strides` has a row for each array. Returns how many are left.
static inline int collapse_axes(const int64_t lengths[], const int order[], int count,
                                const int64_t *const strides[], int arrays, MergedAxis merged[]) {
  int left = 0;
  for (int i = 0; i < count; i++) {
    int axis = order ? order[i] : i;
    int64_t length = lengths[axis];
    if (length == 1) continue;
    bool continues = left > 0;
    for (int array = 0; array < arrays && continues; array++)
      continues = strides[array][merged[left - 1].innermost] == length * strides[array][axis];
    if (continues) length *= merged[--left].length;
    merged[left++] = (MergedAxis){length, axis};
  }
  return left;
}

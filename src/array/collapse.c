#include "array/collapse.h"

int collapse_axes(const int64_t lengths[], const int order[], int count,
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

// Elements on the host as plain numbers, for drawing.
#pragma once

#include "base/dtype.h"

static inline double real_at(DType dtype, const void *elements, int64_t position) {
  if (dtype == FLOAT32) return ((const float *)elements)[position];
  Scalar value = scalar_load(dtype, (const char *)elements + position * dtype_size(dtype));
  if (value.kind == SCALAR_FLOAT) return value.real;
  return dtype == UINT64 ? (double)(uint64_t)value.integer : (double)value.integer;
}

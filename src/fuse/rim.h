// The rim of a view is all of its buffer that it leaves out, such as the border of a grid.
#pragma once

#include "array/array.h"
#include "rim_parameters.h"

typedef struct {
  RimParameters parameters;
  int64_t count;
  int element_bytes;
} Rim;

// False where the view's axes interleave, so that its rim is no set of regular gaps.
bool rim_find(const Array *view, Rim *rim);

// Between the blocks that the caller has set: both of the view's buffer's size, and past the gate.
Status rim_copy(Context *context, const Rim *rim);

// The rim of a view is all of its buffer that it leaves out, such as the border of a grid.
#pragma once

#include "array/array.h"
#include "rim_parameters.h"

typedef struct {
  RimParameters parameters;
  int gap_count, element_bytes;
} Rim;

// False where the view's axes interleave, so that its rim is no set of regular gaps.
bool rim_find(const Array *view, Rim *rim);

// Between two blocks of the view's buffer's size, both past the gate.
Status rim_copy(Context *context, Rim *rim, void *to, const void *from);

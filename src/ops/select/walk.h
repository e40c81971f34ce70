// Building the Walk with which an indexing kernel finds its elements.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "array/layout.h"
#include "select/parameters.h"

_Static_assert((int)WALK_AXES == (int)MAX_AXES, "a walk holds any shape");

// `value` is at least 1.
WalkLength walk_length(int64_t value);

// Over a shape that is not empty, with as few axes as will do. Strides are in bytes.
Walk walk_over(const Shape *shape, int64_t strides[MAX_AXES][WALK_ARRAYS]);

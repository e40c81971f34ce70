// Where values belong in a vector that is in sort's order.
#pragma once

#include "array/array.h"

// For each value, the int64 position from 1 that it would take: before its equals, or after them.
// The two arrays have one dtype.
Status search_sorted(const Array *sorted, const Array *values, bool after_equals, Array *out);

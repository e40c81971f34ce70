// Finding what a mask keeps. Both of these wait for the count, so a capture refuses them.
#pragma once

#include "array/array.h"

// The int64 positions, from 1 and in row-major order, of the elements that are not zero: a vector
// for a vector, else a row for each.
Status findall(const Array *mask, Array *out);

// A vector of the elements that a bool mask of the same shape keeps.
Status mask_compact(const Array *array, const Array *mask, Array *out);

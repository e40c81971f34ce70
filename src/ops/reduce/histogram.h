// Counting an array's elements into equal bins, as NumPy does.
#pragma once

#include "array/array.h"

// The int64 counts, or the sums of `weights` if that is not NULL. NaN, and values outside
// [low, high], are left out.
Status histogram(const Array *array, const Array *weights, int64_t bins, double low, double high,
                 Array *out);

// The range for a histogram that was given none. It waits.
Status histogram_range(const Array *array, double *low, double *high);

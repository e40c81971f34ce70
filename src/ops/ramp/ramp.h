// Vectors of evenly spaced values. An integer dtype rounds them down, and must be able to hold
// them.
#pragma once

#include "array/array.h"

// first + k * step, as far as last: in integers if first and step are, as a numeric for loop runs.
Status ramp_range(Context *context, DType dtype, Scalar first, Scalar last, Scalar step,
                  Array *out);

// `count` values that include both ends exactly.
Status ramp_linspace(Context *context, DType dtype, double first, double last, int64_t count,
                     bool has_last, Array *out);

// Random arrays from a counter-based generator. One seed gives the same integers and uniform
// values on every device; normal ones agree to within rounding.
#pragma once

#include "array/array.h"

Status random_seed(Runtime *runtime, uint64_t seed);

// In [0, 1).
Status random_uniform(Context *context, DType dtype, const Shape *shape, Array *out);
Status random_normal(Context *context, DType dtype, const Shape *shape, Array *out);

// Both ends are included. For uint64 they are taken as its bits.
Status random_integers(Context *context, DType dtype, const Shape *shape, int64_t low, int64_t high,
                       Array *out);

// Writing a value, or a broadcast array or expression, into an array or view.
#pragma once

#include "ops/operation.h"

// Source and target may overlap. Casts as NumPy's "same_kind" does, except that integers of either
// sign may meet: float to integer, and number to bool, need astype.
Status assign(const Array *target, Operand source);

// The check that assign makes of its dtypes.
Status assign_check_cast(DType from, DType to);

Status array_full(Context *context, DType dtype, const Shape *shape, Scalar value, Array *out);

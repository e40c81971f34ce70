// Writing a value, or a broadcast array or expression, into an array or view.
#pragma once

#include "fuse/operation.h"

// Source and target may overlap. Casts as NumPy does, except that float to integer needs astype.
Status assign(const Array *target, Operand source);

// The check that assign makes of its dtypes.
Status assign_check_cast(DType from, DType to);

Status array_full(Context *context, DType dtype, const Shape *shape, Scalar value, Array *out);

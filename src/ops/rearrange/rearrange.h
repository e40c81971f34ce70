// Arrays made of others' elements in another order. The callers have checked axes and shapes.
#pragma once

#include "fuse/operation.h"
#include "fused/parameters.h"

enum { MOST_FUSED_PARTS = 8 }; // of a join that stays pending

// The array continued along one axis, to `length` positions of which its own start at `before`.
// With PAD_WRAP and its own length, that is a roll. Only PAD_CONSTANT takes `value`, or an empty
// axis.
Status pad_axis(const Array *array, int axis, int64_t before, int64_t length, enum PadMode mode,
                Scalar value, Array *out);

// One or more arrays end to end along an axis, in their common dtype.
Status join(const Array parts[], size_t count, int axis, Array *out);

// Elementwise work. It is checked now and computed later, fused with whatever consumes it.
#pragma once

#include "ops/operation.h"

// With no array among the operands, the result has no axes and is on the current device.
Status elementwise(Runtime *runtime, Op op, const Operand operands[], Array *out);

// A new contiguous array of that dtype, which may be the same: this is also how arrays are copied.
Status convert(const Array *array, DType dtype, Array *out);

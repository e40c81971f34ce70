// Elementwise work. It is checked now and computed later, fused with whatever consumes it.
#pragma once

#include "fuse/operation.h"
#include "fuse/program.h"

// With no array among the operands, the result has no axes and is on the current device,
// which must have been chosen.
Status elementwise(Runtime *runtime, Op op, const Operand operands[], Array *out);

// A new contiguous array of that dtype, which may be the same: this is also how arrays are copied.
Status convert(const Array *array, DType dtype, Array *out);

// Starts a program that computes the array, broadcast to `shape`, for a kernel that ends a chain.
Status expression_consume(const Array *array, const Shape *shape, Program *program);

// Whether computing the array again would read little more than loading it once stored.
bool expression_is_cheap(const Program *program, const Array *array);

// Stores the expressions that alone keep more memory alive than their values need, such as twice
// a row of a dropped matrix. Call it after a collection. Unless memory `ran_out`, it leaves alone
// any device that is less than a quarter full.
Status expressions_compact(Runtime *runtime, bool ran_out);

// The elementwise operations on plain Lua values. They run on the host, so that a formula can serve
// numbers and arrays alike without a launch and a wait for each constant, and inside a capture.
#pragma once

#include "fuse/operation.h"

// For a function, or for an operator with a complex operand: Lua has the others.
Status op_apply(Op op, const Operand operands[], Scalar *result);

// op_apply's part for complex operands. False if it has no case for the operation.
bool op_apply_complex(Op op, Scalar a, Scalar b, Scalar *result);

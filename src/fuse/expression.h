// Making pending arrays. Work is checked now and computed later, fused with whatever consumes it.
#pragma once

#include "array/node.h"
#include "fuse/operation.h"

enum { MOST_CALL_OPERANDS = 16 };

// With no array among the operands, the result has no axes and is on the current device,
// which must have been chosen.
Status elementwise(Runtime *runtime, Op op, const Operand operands[], Array *out);

// The same for a user's function. Its source is put once at the top of each kernel that calls it,
// so its names must be unique. It is called with the operands converted to `types`, halves as
// floats, and then a FaultLink if it can fault. It must return, even after a fault.
Status elementwise_call(Runtime *runtime, const UserFunction *function, int count,
                        const Operand operands[], const DType types[], DType result, Array *out);

// A new contiguous array of that dtype, which may be the same: this is also how arrays are copied.
Status convert(const Array *array, DType dtype, Array *out);

// Stores the expressions that alone keep more memory alive than their values need, such as twice
// a row of a dropped matrix. Call it after a collection.
typedef enum { COMPACT_ROUTINELY, COMPACT_AS_ASKED, COMPACT_FOR_ROOM } CompactionCause;
Status expressions_compact(Runtime *runtime, CompactionCause cause);

// ---- For other kinds of node

// A new reference to the node that gives the array's elements.
Status expression_node(const Array *array, Node **node);

// A node's operand, converted to `type`.
typedef struct {
  Operand operand;
  DType type;
} Argument;

// A node with these operands. The caller fills in its details, then gives it to one of the next
// two.
Status expression_start(Context *context, int op, DType dtype, const Shape *shape,
                        const Argument arguments[], int count, Node **node);

// Both take over the node. The first makes a pending array; the second one that nothing but a
// larger node will hold, and which therefore does not wait in line.
Status expression_finish(Context *context, Node *node, Array *out);
Status expression_finish_inner(Context *context, Node *node, Array *out);

// Rough costs for the planner to compare, in the time that a GPU spends on one simple instruction
// for one element.
#pragma once

#include "array/node.h"
#include "fuse/operation.h"

enum { BYTE_COST = 10 }; // moved to or from the device's memory

// Of one element that is already in the cache.
static inline double load_cost(const Node *node) { return 1.5 * dtype_size(node->array.dtype); }

// On elements of 32 bits.
int operation_cost(Op op);

// Of one element of a pending node, given its operands.
double node_cost(const Node *node);

// Whether its code is so long that each copy adds about as much to a compile as a whole short
// kernel.
bool is_slow_to_compile(int op, DType dtype);

static inline double launch_cost(const Context *context) {
  return context->device->limits.wide ? 5e7 : 2e5;
}

// Work that has a kernel or a library call of its own, and waits in the graph like any other node.
#pragma once

#include "fuse/operation.h"
#include "fuse/program.h"

enum { MOST_FOLLOWERS = 4, MOST_RECIPE_OPERANDS = 3 };

// A unary or binary operation on the result, in the result's dtype and shape.
typedef struct {
  Op op;
  bool result_first;  // the result is its first operand
  const Array *array; // the other, stored, which may be broadcast; or NULL
  Element constant;   // the other, where that is a number
} Follower;

typedef struct Recipe {
  const char *name;
  // How many of the leading followers `run` can apply as well. It may be NULL, for none. `layout`
  // has the result's dtype and shape.
  int (*takes)(const Array *const operands[], const void *details, const Array *layout,
               const Follower chain[], int count);
  // Every array is past the gate, and `out` is contiguous and not empty. It must not build or
  // evaluate expressions.
  Status (*run)(const Array *const operands[], const void *details, const Follower chain[],
                int count, const Array *out);
  // These may be NULL. A kernel that hosts runs a whole program, with no reductions, on each
  // element of its result. `work` is the program's cost for one; see fuse/cost.h.
  bool (*hosts)(const Array *const operands[], const Program *program, double work);
  Status (*run_hosting)(const Array *const operands[], const Program *program);
} Recipe;

static inline void list_operands(const Node *node, const Array *operands[MOST_RECIPE_OPERANDS]) {
  for (int i = 0; i < node->arity; i++) operands[i] = &node->operands[i].node->array;
}

// A pending array that only the recipe can compute. The operands, one at least, are stored now.
// `details` is copied, and has at most DETAIL_BYTES (56). The shape has been checked.
Status defer(const Recipe *recipe, int count, const Array *const operands[], const void *details,
             size_t bytes, DType dtype, const Shape *shape, Array *out);

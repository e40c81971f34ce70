#include "fuse/fused.h"

#include "fuse/dispatch.h"
#include "fuse/expression.h"
#include "fuse/store.h"

static Status launch(Context *context, Node *root, const FusedKernel *kernel) {
  Array layout = {.dtype = root->array.dtype, .shape = root->array.shape};
  row_major_strides(&layout.shape, layout.strides);
  Demand demand;
  TRY(demand_begin(&demand, context, root, &layout, true));
  demand.program->addresses[demand.program->input_count] = NULL; // it stores nothing
  Space space;
  space_start(&space, demand.program);
  space_add_part(&space, ~0U, AS_GIVEN);
  space_finish(&space, 0, READS_VECTORS | FINISHES_RAGGED);
  return demand_end(&demand, dispatch(&space, kernel));
}

Status fused_launch(const Array *input, const FusedKernel *kernel) {
  TRY(array_check(input));
  Node *root;
  TRY(expression_node(input, &root));
  Status status = launch(array_context(input), root, kernel);
  node_release(array_context(input), root);
  return status;
}

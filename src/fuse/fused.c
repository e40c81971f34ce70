#include "fuse/fused.h"

#include "fuse/codegen.h"
#include "fuse/expression.h"

Status fused_launch(const Array *input, const FusedKernel *kernel) {
  Program program;
  TRY(expression_consume(input, &input->shape, &program));
  TRY(program_gate(&program));
  int64_t strides[MAX_AXES];
  row_major_strides(&input->shape, strides);
  Space space;
  space_start(&space, &program, &input->shape, strides, input->dtype, false);
  space_add_part(&space, input->shape.ndim, ~0U, AS_GIVEN);
  space_finish(&space, &program, 0, NULL, true);
  TRY(program_launch(&program, &space, kernel));
  program_mark(&program, COMPUTED);
  return OK;
}

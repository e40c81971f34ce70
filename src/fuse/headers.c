// The compiler takes milliseconds over each header, so a kernel gets only those that it uses.
#include "fuse/headers.h"

#include "fuse/operation.h"
#include "fuse/statements.h"

static const char *reducer_header(Reducer reducer) {
  switch (reducer) {
  case SUM:
  case SHORT_SUM:
  case MEAN: return "fused/reducers/sums.cuh";
  case MEAN_SQUARE:
  case ROOT_MEAN_SQUARE: return "fused/reducers/squares.cuh";
  case PRODUCT: return "fused/reducers/products.cuh";
  default: return "fused/reducers/extremes.cuh";
  }
}

// NULL if the step needs none.
static const char *step_header(const Program *program, const Step *step) {
  switch (step->op) {
  case STEP_REDUCE:
  case STEP_FEW: return reducer_header((Reducer)step->detail);
  case STEP_FOLD:
  case STEP_INSIDE:
  case STEP_CHECK: return "fused/positions.cuh";
  case STEP_CAST:
  case STEP_CALL:
  case STEP_PICK: return NULL;
  }
  if (is_infix(step)) return NULL;
  if (has_form_for_halves(step)) return "fused/halves.cuh";
  if (dtype_is_complex(step->type) || dtype_is_complex(step_uses(program, step)->type))
    return "complex_math.cuh";
  return op_info((Op)step->op)->unary && dtype_is_float(step->type) ? "math_library.cuh"
                                                                    : "math.cuh";
}

void write_includes(Text *text, const Space *space) {
  const Program *program = space->program;
  if (space->class.is_packed)
    text_format(text, "#include \"fused/packed_%s.cuh\"\n",
                dtype_is_half(program->outputs->dtype) ? "halves" : "bytes");
  text_add(text, "#include \"fused/operands.cuh\"\n");
  for (int i = 0; i < program->step_count; i++) {
    const char *header = step_header(program, &program->steps[i]);
    int first = 0;
    while (step_header(program, &program->steps[first]) != header) first++;
    if (header && first == i) text_format(text, "#include \"%s\"\n", header);
  }
  if (program->draw_count) text_add(text, "#include \"fused/draws.cuh\"\n");
}

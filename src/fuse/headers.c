// The compiler takes milliseconds over each header, so a kernel gets only those that it uses.
#include "fuse/headers.h"

#include "fuse/operation.h"
#include "fuse/statements.h"

static const char *reducer_header(Reducer reducer, int element) {
  bool takes_floats = element == FLOAT32 || dtype_is_half(element);
  switch (reducer) {
  case SHORT_SUM: return "fused/reducers/sums.cuh";
  case SUM:
  case MEAN: return takes_floats ? "fused/reducers/float_sums.cuh" : "fused/reducers/sums.cuh";
  case MEAN_SQUARE:
  case ROOT_MEAN_SQUARE:
    return takes_floats ? "fused/reducers/float_sums.cuh" : "fused/reducers/squares.cuh";
  case PRODUCT: return "fused/reducers/products.cuh";
  case ANY:
  case ALL: return "fused/reducers/truths.cuh";
  case ARGMIN:
  case ARGMAX: return "fused/reducers/positions.cuh";
  default: return "fused/reducers/extremes.cuh";
  }
}

// NULL if the step needs none.
static const char *step_header(const Program *program, const Step *step) {
  switch (step->op) {
  case STEP_REDUCE:
  case STEP_FEW: return reducer_header((Reducer)step->detail, step_uses(program, step)->type);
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

static bool is_plain_type(int type) {
  return type == AS_OFFSET || type == AS_LINK || (dtype_size(type) >= 4 && !dtype_is_complex(type));
}

static bool holds_floats(int type) { return type == FLOAT32 || type == FLOAT64; }

// C++ leaves undefined a float that is too large for the integer that it is cast to.
static bool is_plain_use(const Program *program, Use use) {
  bool is_constant = (use.value & ~FROM_INDEX) == FROM_WORDS;
  int from = is_constant ? use.type : type_of(program, use.value);
  return is_plain_type(from) && is_plain_type(use.type) &&
         (holds_floats(use.type) || !holds_floats(from));
}

bool is_plain(const Program *program) {
  for (int i = 0; i < program->use_count; i++)
    if (!is_plain_use(program, program->uses[i])) return false;
  for (const Output *output = program->outputs; output < program->outputs + program->output_count;
       output++)
    if (!is_plain_use(program, (Use){output->value, output->dtype})) return false;
  return program->function_count == 0;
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

#include "fuse/effort.h"

#include "fuse/cost.h"
#include "fuse/headers.h"

// The steps may take this much of the time that memory does.
static const double BUSY_SHARE = 0.6;
enum { TOO_COSTLY = 1 << 16 };

// Functions of floats are short, and those of other types are calls.
static int step_cost(const Step *step, bool allows_functions) {
  if (step->op == STEP_CAST) return 1;
  if (step->op == STEP_REDUCE) return step->detail == PRODUCT ? TOO_COSTLY : 1;
  if (step->op < 0) return TOO_COSTLY;
  int cost = operation_cost((Op)step->op);
  return cost == 1 || (allows_functions && step->type == FLOAT32) ? cost : TOO_COSTLY;
}

// Whether it surely comes from memory, and not from the cache as a broadcast operand does.
static bool is_stream(const Space *space, const Input *input) {
  const LayoutClass *class = &space->class;
  uint32_t groups = space->program->phases ? ~(class->still[0] | class->still[1]) : class->flat[0];
  return groups >> input->group & 1;
}

// Past 128 bytes of gpulua::Operands, a quick compile loses track of where its pointers point.
static bool has_few_operands(const Space *space) {
  const Program *program = space->program;
  int words = space->axis_count * (2 + program->group_count) + program->input_count +
              program->output_count + program->word_count + 1;
  return words <= 128 / 8;
}

bool can_compile_quickly(const Space *space) {
  const Program *program = space->program;
  if (!space->class.is_simple_loop || !is_plain(program) || !has_few_operands(space)) return false;
  int loads = 0, bytes = 0, cost = 0;
  for (int i = 0; i < program->input_count; i++) {
    const Input *input = &program->inputs[i];
    if (input->kind != INPUT_MEMORY || input->term_count || input->run) return false;
    if (!is_stream(space, input)) continue;
    loads += space->class.unroll;
    bytes += dtype_size(input->dtype);
  }
  for (int i = 0; i < program->output_count && !program->per_row; i++)
    bytes += dtype_size(program->outputs[i].dtype);
  // With one load in flight for each thread, every register and instruction counts.
  for (int i = 0; i < program->step_count; i++) cost += step_cost(&program->steps[i], loads > 1);
  return cost <= BUSY_SHARE * BYTE_COST * bytes;
}

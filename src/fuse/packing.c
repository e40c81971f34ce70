#include "fuse/packing.h"

#include "fuse/operation.h"

bool has_packed_form(int op, DType dtype) {
  enum { BYTES = 1, BOTH = 2 };
  static const uint8_t FORMS[OP_COUNT] = {
      [OP_ADD] = BOTH,      [OP_SUBTRACT] = BOTH, [OP_MULTIPLY] = BOTH, [OP_MINIMUM] = BOTH,
      [OP_MAXIMUM] = BOTH,  [OP_BIT_AND] = BYTES, [OP_BIT_OR] = BYTES,  [OP_BIT_XOR] = BYTES,
      [OP_BIT_NOT] = BYTES, [OP_LT] = BYTES,      [OP_LE] = BYTES,      [OP_GT] = BYTES,
      [OP_GE] = BYTES,      [OP_EQ] = BYTES,      [OP_NE] = BYTES,      [OP_WHERE] = BYTES};
  return op == STEP_CAST || (op >= 0 && FORMS[op] >= (dtype_is_half(dtype) ? BOTH : BYTES));
}

// Bytes of any dtypes go together, and halves of one.
static bool packs_with(int type, DType first) {
  return dtype_is_half(first) ? type == (int)first : type < DTYPE_COUNT && dtype_size(type) == 1;
}

bool can_pack(const Space *space) {
  const Program *program = space->program;
  DType first = program->outputs->dtype;
  if (space->class.width * dtype_size(first) != ACCESS_BYTES) return false;
  for (int i = 0; i < program->output_count; i++)
    if (!packs_with(program->outputs[i].dtype, first)) return false;
  for (const Input *input = program->inputs; input < program->inputs + program->input_count;
       input++)
    if (input->kind != INPUT_POSITION && !packs_with(input->dtype, first)) return false;
  for (const Step *step = program->steps; step < program->steps + program->step_count; step++) {
    if (step->op == STEP_FOLD) continue;
    bool can_unpack = dtype_is_half(first) && step->op >= 0;
    if (!(can_unpack || has_packed_form(step->op, first)) || !packs_with(step->type, first))
      return false;
    for (int i = 0; i < step->arity; i++)
      if (!packs_with(step_uses(program, step)[i].type, first)) return false;
  }
  return true;
}

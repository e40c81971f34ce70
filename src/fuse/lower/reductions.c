// Lowers a reduction along axes of the kernel, or as an unrolled loop.
#include "fuse/lower/path.h"

// The reduced axes that are longer than 1, with the operand's strides.
typedef struct {
  int count;
  int64_t size, lengths[MAX_AXES], strides[MAX_AXES];
} Span;

static Value lower_unrolled(Lowering *lowering, Node *node, const Span *span, Place place,
                            Value scale, Path path) {
  Node *operand = node->operands->node;
  int last = span->count - 1, count = (int)span->size;
  if (last >= 0) place_unroll(&place, span->lengths[last], span->strides[last]);
  Use uses[LONGEST_UNROLLED + 1];
  for (int k = 0; k < count; k++) {
    Place each = place;
    int64_t rest = k;
    for (int axis = last; axis >= 0; rest /= span->lengths[axis--]) {
      if (axis == last)
        each.unrolled_at = (uint16_t)(rest % span->lengths[axis]);
      else
        each.offset += rest % span->lengths[axis] * span->strides[axis];
    }
    uses[k] = (Use){lower_at(lowering, operand, &each, path), operand->array.dtype};
    if (!uses[k].value) return 0;
  }
  uses[count] = (Use){scale, FLOAT64};
  bool adds_floats = node->reduce.reducer == SUM && dtype_is_inexact(operand->array.dtype);
  return program_add_step(&lowering->program, STEP_FEW, node->array.dtype,
                          adds_floats ? SHORT_SUM : node->reduce.reducer, uses, count + 1);
}

// The first reduction chooses the kernel's reduced axes: those along which it is broadcast, or else
// new ones. The others must agree with it.
static bool claim_axes(Program *program, const Span *span, Place *place) {
  Shape *shape = &program->shape;
  unsigned still = ((1u << shape->ndim) - 1) & ~place_axes(place);
  if (place->term_count || (program->reduced && still != program->reduced)) return false;
  if (!still) {
    if (shape->ndim + span->count > MAX_AXES) return false;
    for (int i = 0; i < span->count; i++) {
      still |= 1u << shape->ndim;
      shape->lengths[shape->ndim++] = span->lengths[i];
    }
    program->per_row = true;
  }
  if (__builtin_popcount(still) != span->count) return false;
  for (int axis = 0, i = 0; axis < shape->ndim; axis++)
    if (still >> axis & 1 && shape->lengths[axis] != span->lengths[i++]) return false;
  for (int axis = 0, i = 0; axis < shape->ndim; axis++)
    if (still >> axis & 1) place->strides[axis] = span->strides[i++];
  program->reduced = still;
  return true;
}

// x:mean() and x:var() both ask for the mean.
static Value find_reduction(const Program *program, const Node *node, const Use uses[2]) {
  for (int i = 0; i < program->step_count; i++) {
    const Step *step = &program->steps[i];
    const Use *theirs = step_uses(program, step);
    if (step->op == STEP_REDUCE && step->detail == node->reduce.reducer &&
        step->type == node->array.dtype && theirs[0].value == uses[0].value &&
        program->words[theirs[1].value & FROM_INDEX] == program->words[uses[1].value & FROM_INDEX])
      return (Value)(FROM_STEP | i);
  }
  return 0;
}

Value lower_reduction(Lowering *lowering, Node *node, Value scale, Path path) {
  Program *program = &lowering->program;
  Node *operand = node->operands->node;
  Shape kept = operand->array.shape;
  int64_t strides[MAX_AXES] = {0};
  row_major_strides(&kept, strides);
  Span span = {.size = 1};
  for (int axis = 0; axis < kept.ndim; axis++) {
    if (!(node->reduce.axes >> axis & 1) || kept.lengths[axis] == 1) continue;
    span.size *= span.lengths[span.count] = kept.lengths[axis];
    span.strides[span.count++] = strides[axis];
    kept.lengths[axis] = 1;
  }
  Place place;
  if (!move(lowering, &lowering->places[path.place], &kept, strides, &place)) return 0;

  bool is_short = span.size <= LONGEST_UNROLLED;
  bool is_broadcast = place_axes(&place) + 1 != 1u << program->shape.ndim;
  bool unrolls =
      span.size == 1 || (is_short && !is_broadcast && node_size(node) > lowering->unrolled_above);
  lowering->has_unrolled_by_choice |= unrolls && span.size > 1;
  if (unrolls || !claim_axes(program, &span, &place))
    return is_short ? lower_unrolled(lowering, node, &span, place, scale, path)
                    : stop(lowering, OTHER_AXES, node);

  Use uses[] = {{lower_at(lowering, operand, &place, path), operand->array.dtype},
                {scale, FLOAT64}};
  Value value = uses[0].value ? find_reduction(program, node, uses) : 0;
  if (value || !uses[0].value) return value;
  return program_add_step(program, STEP_REDUCE, node->array.dtype, node->reduce.reducer, uses, 2);
}

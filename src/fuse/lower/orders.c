// Lowers the nodes that give their operands' elements in another order.
#include "fuse/lower/path.h"
#include "fuse/operation.h"
#include "fused/parameters.h"

// Whether the view holds every element of its operand.
static bool covers(const Node *view) {
  const Array *layout = &view->array;
  int64_t covered = 1;
  for (int axis = 0; axis < layout->shape.ndim; axis++) {
    int64_t stride = layout->strides[axis], length = layout->shape.lengths[axis];
    if (length == 1 || (stride != covered && stride != -covered)) continue;
    covered *= length;
    axis = -1;
  }
  return covered == node_size(view->operands->node);
}

Value lower_view(Lowering *lowering, Node *node, Path path) {
  Place place;
  if (!move(lowering, &lowering->places[path.place], &node->array.shape, node->array.strides,
            &place))
    return 0;
  place.offset += node->array.offset;
  path.is_whole &= covers(node);
  Node *outer = lowering->under_view;
  lowering->under_view = node->operands->node;
  Value value = lower_at(lowering, node->operands->node, &place, path);
  lowering->under_view = outer;
  return value;
}

// A step on a position and a length. Stencils ask for the same ones many times.
static Value add_position_step(Program *program, int op, int mode, Value position, int64_t length) {
  for (int i = 0; i < program->step_count; i++) {
    const Step *step = &program->steps[i];
    const Use *uses = step_uses(program, step);
    if (step->op == op && step->detail == mode && uses[0].value == position &&
        program->words[uses[1].value & FROM_INDEX] == (uint64_t)length)
      return (Value)(FROM_STEP | i);
  }
  Use uses[] = {{position, AS_OFFSET}, {program_add_number(program, length), AS_OFFSET}};
  return program_add_step(program, op, op == STEP_INSIDE ? BOOL : AS_OFFSET, mode, uses, 2);
}

static Value choose(Program *program, Value position, int64_t length, Value inside, Value outside,
                    DType dtype) {
  Use uses[] = {{add_position_step(program, STEP_INSIDE, 0, position, length), BOOL},
                {inside, dtype},
                {outside, dtype}};
  return program_add_step(program, OP_WHERE, dtype, 0, uses, 3);
}

// An operand that starts at position `before` on one axis of the node, and continues past its ends
// by `mode`. Also gives the position along it.
static Value lower_piece(Lowering *lowering, Node *node, Node *piece, int axis, int64_t before,
                         int mode, Path path, Value *position) {
  Program *program = &lowering->program;
  const Place *own = &lowering->places[path.place];
  int64_t strides[MAX_AXES], along[MAX_AXES] = {0}, length = piece->array.shape.lengths[axis];
  row_major_strides(&piece->array.shape, strides);
  int64_t stride = strides[axis];
  strides[axis] = 0;
  along[axis] = 1;
  Place place;
  if (!move(lowering, own, &node->array.shape, along, &place)) return 0;
  place.offset -= before;
  *position = program_add_position(program, &place);
  Value folded = add_position_step(program, STEP_FOLD, mode, *position, length);
  if (!folded || !move(lowering, own, &node->array.shape, strides, &place)) return 0;
  if (!place_add_term(&place, folded, length, stride)) return stop(lowering, NO_STRIDES, node);
  return lower_at(lowering, piece, &place, path);
}

Value lower_pad(Lowering *lowering, Node *node, Value constant, Path path) {
  Node *inner = node->operands->node;
  Value position, value = lower_piece(lowering, node, inner, node->pad.axis, node->pad.before,
                                      node->pad.mode, path, &position);
  if (!value || node->pad.mode != PAD_CONSTANT) return value;
  return choose(&lowering->program, position, inner->array.shape.lengths[node->pad.axis], value,
                constant, node->array.dtype);
}

Value lower_join(Lowering *lowering, Node *node, Path path) {
  Value joined = 0;
  int64_t before = 0;
  for (int i = 0; i < node->arity; i++) {
    Node *piece = node->operands[i].node;
    int64_t length = piece->array.shape.lengths[node->join_axis];
    Value position, value = lower_piece(lowering, node, piece, node->join_axis, before,
                                        PAD_CONSTANT, path, &position);
    if (value && joined)
      value = choose(&lowering->program, position, length, value, joined, node->array.dtype);
    if (!(joined = value)) return 0;
    before += length;
  }
  return joined;
}

// The node's axes are the table's, with those of the positions in place of the fixed ones.
Value lower_gather(Lowering *lowering, Node *node, Path path) {
  Program *program = &lowering->program;
  Node *table = node->operands[0].node, *list = node->operands[1].node;
  const Shape *shape = &node->array.shape, *own = &table->array.shape;
  int first = node->gather.axis, list_axes = list->array.shape.ndim - node->gather.in_rows;
  int fixed = own->ndim + list_axes - shape->ndim;
  int64_t table_strides[MAX_AXES] = {0}, list_strides[MAX_AXES] = {0};
  int64_t in_table[MAX_AXES] = {0}, in_list[MAX_AXES] = {0};
  row_major_strides(own, table_strides);
  row_major_strides(&list->array.shape, list_strides);
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (axis >= first && axis < first + list_axes)
      in_list[axis] = list_strides[axis - first];
    else
      in_table[axis] = table_strides[axis < first ? axis : axis - list_axes + fixed];
  }
  Place place, list_place;
  if (!move(lowering, &lowering->places[path.place], shape, in_table, &place) ||
      !move(lowering, &lowering->places[path.place], shape, in_list, &list_place))
    return 0;

  Value positions[MOST_TERMS];
  for (int i = 0; i < fixed; i++, list_place.offset++) {
    int64_t length = own->lengths[first + i];
    Use uses[4] = {{lower_at(lowering, list, &list_place, path), list->array.dtype}};
    uses[1] = (Use){program_add_number(program, length), AS_OFFSET};
    uses[2] = (Use){program_add_number(program, own->ndim == 1 ? -1 : first + i + 1), AS_OFFSET};
    uses[3] = add_link(program, node);
    positions[i] = program_add_step(program, STEP_CHECK, AS_OFFSET, 0, uses, 4);
    Value folded = add_position_step(program, STEP_FOLD, PAD_CONSTANT, positions[i], length);
    if (!folded) return 0;
    if (!place_add_term(&place, folded, length, table_strides[first + i]))
      return stop(lowering, NO_STRIDES, node);
  }
  // A bad position reads zero.
  Value value = lower_at(lowering, table, &place, path);
  Value zero = program_add_words(program, &(Element){0}, sizeof(Element));
  for (int i = 0; i < fixed; i++)
    value = choose(program, positions[i], own->lengths[first + i], value, zero, node->array.dtype);
  return value;
}

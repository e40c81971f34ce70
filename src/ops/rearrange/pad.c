#include "fuse/assign.h"
#include "fuse/expression.h"
#include "ops/rearrange/rearrange.h"

static int choose_mode(enum PadMode mode, int64_t own, int64_t before, int64_t after) {
  if (mode == PAD_CONSTANT || mode == PAD_EDGE) return mode;
  if (own == 1) return PAD_EDGE;
  int64_t reach = mode == PAD_REFLECT ? own - 1 : own;
  return before > reach || after > reach ? (int)mode | PAD_FAR : (int)mode;
}

Status pad_axis(const Array *array, int axis, int64_t before, int64_t length, enum PadMode mode,
                Scalar value, Array *out) {
  TRY(array_check(array));
  Context *context = array_context(array);
  Shape shape = array->shape;
  int64_t own = shape.lengths[axis];
  shape.lengths[axis] = length;
  TRY(shape_check(&shape));
  if (own == 0) return array_full(context, array->dtype, &shape, value, out);
  Argument arguments[] = {{{.array = array}, array->dtype}, {{.scalar = value}, array->dtype}};
  Node *node;
  TRY(expression_start(context, NODE_PAD, array->dtype, &shape, arguments,
                       mode == PAD_CONSTANT ? 2 : 1, &node));
  node->pad.axis = axis;
  node->pad.before = before;
  node->pad.mode = choose_mode(mode, own, before, length - own - before);
  return expression_finish(context, node, out);
}

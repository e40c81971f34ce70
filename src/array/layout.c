#include "array/layout.h"

#include <inttypes.h>
#include <stdio.h>

ShapeText shape_text(const Shape *shape) {
  ShapeText shown = {"{"};
  size_t length = 1;
  for (int axis = 0; axis < shape->ndim; axis++)
    length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "%s%" PRId64,
                               axis ? ", " : "", shape->lengths[axis]);
  shown.text[length] = '}';
  return shown;
}

Status shape_check(const Shape *shape) {
  int64_t size = 1;
  for (int axis = 0; axis < shape->ndim; axis++) {
    int64_t length = shape->lengths[axis];
    if (length < 0)
      return fail("shape %s has a negative length; use 0 or more", shape_text(shape).text);
    if (__builtin_mul_overflow(size, length ? length : 1, &size) || size > MAX_ELEMENTS)
      return fail("shape %s is too large; the limit is 2^56 elements", shape_text(shape).text);
  }
  return OK;
}

Status shape_broadcast(Shape *shape, const Shape *other) {
  if (shape_equal(shape, other)) return OK;
  const Shape *shorter = shape->ndim < other->ndim ? shape : other;
  Shape result = shorter == shape ? *other : *shape;
  int64_t *lengths = result.lengths + (result.ndim - shorter->ndim);
  for (int axis = 0; axis < shorter->ndim; axis++) {
    int64_t length = shorter->lengths[axis];
    if (lengths[axis] == 1)
      lengths[axis] = length;
    else if (length != 1 && length != lengths[axis])
      return fail("shapes %s and %s do not broadcast; from the last axis back, lengths must match "
                  "or be 1 (see reshape and unsqueeze)",
                  shape_text(shape).text, shape_text(other).text);
  }
  TRY(shape_check(&result));
  *shape = result;
  return OK;
}

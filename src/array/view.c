// The layout arithmetic behind views.
#include "array/view.h"

#include <inttypes.h>
#include <string.h>

void view_fix(Array *view, int axis, int64_t position) {
  view->offset += position * view->strides[axis] * dtype_size(view->dtype);
  view->shape.ndim--;
  for (int later = axis; later < view->shape.ndim; later++) {
    view->shape.lengths[later] = view->shape.lengths[later + 1];
    view->strides[later] = view->strides[later + 1];
  }
}

void view_range(Array *view, int axis, int64_t first, int64_t count, int64_t step) {
  if (count > 0) view->offset += first * view->strides[axis] * dtype_size(view->dtype);
  // A step that is never taken may be large enough to overflow.
  if (count > 1) view->strides[axis] *= step;
  view->shape.lengths[axis] = count;
}

void view_flip(Array *view, int axis) {
  int64_t length = view->shape.lengths[axis];
  view_range(view, axis, length - 1, length, -1);
}

void view_permute(Array *view, const int order[]) {
  Array old = *view;
  for (int axis = 0; axis < old.shape.ndim; axis++) {
    view->shape.lengths[axis] = old.shape.lengths[order[axis]];
    view->strides[axis] = old.strides[order[axis]];
  }
}

void view_reverse_axes(Array *view) {
  int order[MAX_AXES];
  for (int axis = 0; axis < MAX_AXES; axis++) order[axis] = view->shape.ndim - 1 - axis;
  view_permute(view, order);
}

void view_diagonal(Array *view, int first, int second, int64_t offset) {
  int64_t rows = view->shape.lengths[first], columns = view->shape.lengths[second], length = 0;
  if (offset > -rows && offset < columns) {
    int64_t top = offset < 0 ? -offset : 0, left = offset > 0 ? offset : 0;
    length = rows - top < columns - left ? rows - top : columns - left;
    view_range(view, first, top, length, 1);
    view_range(view, second, left, length, 1);
  }
  int64_t stride = view->strides[first] + view->strides[second];
  view_fix(view, first > second ? first : second, 0);
  view_fix(view, first > second ? second : first, 0);
  view->strides[view->shape.ndim] = stride;
  view->shape.lengths[view->shape.ndim++] = length;
}

Status view_windows(Array *view, int axis, int64_t length) {
  if (length < 0 || length > view->shape.lengths[axis])
    return fail("a window cannot be longer than its axis");
  Array windows = *view;
  int last = windows.shape.ndim;
  TRY(view_insert_axis(&windows, last));
  windows.shape.lengths[axis] -= length - 1;
  windows.shape.lengths[last] = length;
  windows.strides[last] = windows.strides[axis];
  windows.readonly = "a view of sliding windows";
  TRY(shape_check(&windows.shape));
  *view = windows;
  return OK;
}

// Working from the last axis, each new axis must fit within a run of old axes that steps evenly
// through memory.
static bool reshaped_strides(const Array *array, const Shape *shape, int64_t strides[]) {
  int old_axis = array->shape.ndim;
  int64_t run = 1, stride = 1; // what is left of the current run
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    int64_t length = shape->lengths[axis];
    while (run % length != 0) {
      old_axis--;
      if (array->shape.lengths[old_axis] == 1) continue;
      if (run == 1) stride = array->strides[old_axis];
      if (array->strides[old_axis] != run * stride) return false;
      run *= array->shape.lengths[old_axis];
    }
    strides[axis] = stride;
    stride *= length;
    run /= length;
  }
  return true;
}

bool view_reshape(Array *view, const Shape *shape) {
  int64_t strides[MAX_AXES] = {0};
  if (array_size(view) == 0)
    row_major_strides(shape, strides);
  else if (!reshaped_strides(view, shape, strides))
    return false;
  view->shape = *shape;
  memcpy(view->strides, strides, sizeof strides);
  return true;
}

Status reshape_resolve(const Array *array, Shape *shape) {
  Shape resolved = *shape;
  int unknown = -1;
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (shape->lengths[axis] != -1) continue;
    if (unknown >= 0) return fail("only one length may be -1, got %s", shape_text(shape).text);
    unknown = axis;
    resolved.lengths[axis] = 1;
  }
  TRY(shape_check(&resolved));
  int64_t size = array_size(array), known = shape_size(&resolved);
  if (unknown >= 0 && known == 0)
    return fail("the -1 in %s could be any length; give it", shape_text(shape).text);
  if (unknown >= 0) resolved.lengths[unknown] = size / known;
  if (shape_size(&resolved) != size)
    return fail("cannot reshape %s to %s; the new shape must hold %" PRId64 " elements",
                shape_text(&array->shape).text, shape_text(shape).text, size);
  *shape = resolved;
  return OK;
}

Status view_insert_axis(Array *view, int axis) {
  if (view->shape.ndim == MAX_AXES)
    return fail("an array has at most %d axes; merge some with reshape", MAX_AXES);
  int64_t stride = axis < view->shape.ndim ? view->strides[axis] * view->shape.lengths[axis] : 1;
  for (int later = view->shape.ndim++; later > axis; later--) {
    view->shape.lengths[later] = view->shape.lengths[later - 1];
    view->strides[later] = view->strides[later - 1];
  }
  view->shape.lengths[axis] = 1;
  view->strides[axis] = stride;
  return OK;
}

Status view_broadcast(Array *view, const Shape *shape) {
  Shape widened = *shape;
  if (shape_broadcast(&widened, &view->shape) != OK || !shape_equal(&widened, shape))
    return fail("cannot broadcast %s to %s; counting from the last axis, each length must be 1 or "
                "stay the same",
                shape_text(&view->shape).text, shape_text(shape).text);
  int64_t strides[MAX_AXES] = {0};
  array_broadcast_strides(view, shape, strides);
  view->shape = *shape;
  memcpy(view->strides, strides, sizeof strides);
  view->readonly = "a broadcast view";
  return OK;
}

// Whether every row starts at a multiple of `size` bytes. Our own blocks always do, but memory
// from the host need not.
static bool rows_are_aligned(const Array *array, int size) {
  const Block *block = array->buffer->block;
  uint64_t bits = (uint64_t)array->offset + (block ? (uintptr_t)block->data : 0);
  for (int axis = 0; axis < array->shape.ndim - 1; axis++)
    if (array->shape.lengths[axis] > 1)
      bits |= (uint64_t)(array->strides[axis] * dtype_size(array->dtype));
  return bits % (uint64_t)size == 0;
}

static Status rescale_last_axis(Array *view, int size) {
  int last = view->shape.ndim - 1, old_size = dtype_size(view->dtype);
  if (last < 0) return fail("it has no axes, and the sizes differ; use flatten first");
  Shape shape = view->shape;
  int64_t row_bytes = shape.lengths[last] * old_size;
  if (row_bytes % size != 0)
    return fail("its last axis holds %" PRId64 " bytes; make that a multiple of %d", row_bytes,
                size);
  if (array_size(view) == 0) {
    view->offset = 0;
  } else if (shape.lengths[last] > 1 && view->strides[last] != 1) {
    return fail("its last axis is not contiguous; use copy first");
  } else if (!rows_are_aligned(view, size)) {
    return fail("its rows are not aligned to %d bytes; use copy first", size);
  }
  shape.lengths[last] = row_bytes / size;
  TRY(shape_check(&shape));
  view->shape = shape;
  for (int axis = 0; axis < last; axis++)
    view->strides[axis] = view->strides[axis] * old_size / size;
  view->strides[last] = 1;
  return OK;
}

Status view_reinterpret(Array *view, DType dtype) {
  int size = dtype_size(dtype);
  if (size != dtype_size(view->dtype) && rescale_last_axis(view, size) != OK)
    return fail("cannot reinterpret this %s array as %s: %s", dtype_name(view->dtype),
                dtype_name(dtype), failure_message());
  view->dtype = dtype;
  return OK;
}

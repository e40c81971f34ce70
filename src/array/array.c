#include "array/array.h"

#include <stdlib.h>

Status array_declare(Context *context, DType dtype, const Shape *shape, Array *out) {
  TRY(buffer_create(context, (size_t)shape_size(shape) * (size_t)dtype_size(dtype), &out->buffer));
  out->offset = 0;
  out->dtype = dtype;
  out->readonly = NULL;
  out->shape = *shape;
  row_major_strides(shape, out->strides);
  return OK;
}

Status array_create(Context *context, DType dtype, const Shape *shape, Array *out) {
  TRY(shape_check(shape));
  TRY(array_declare(context, dtype, shape, out));
  Status status = block_alloc(context, out->buffer->bytes, &out->buffer->block);
  if (status != OK) array_release(out);
  return status;
}

bool array_is_contiguous(const Array *array) {
  int64_t expected = 1;
  for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
    int64_t length = array->shape.lengths[axis];
    if (length != 1 && array->strides[axis] != expected) return array_size(array) == 0;
    expected *= length;
  }
  return true;
}

void array_extent(const Array *array, int64_t *low, int64_t *high) {
  *low = *high = 0;
  if (array_size(array) == 0) return;
  int64_t size = dtype_size(array->dtype);
  *low = array->offset;
  *high = array->offset + size;
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    int64_t reach = (array->shape.lengths[axis] - 1) * array->strides[axis] * size;
    *(reach < 0 ? low : high) += reach;
  }
}

// The greatest common divisor of `period` and the array's strides in bytes.
static int64_t common_period(const Array *array, int64_t period) {
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    if (array->shape.lengths[axis] == 1) continue;
    for (int64_t step = llabs(array->strides[axis]) * dtype_size(array->dtype); step;) {
      int64_t rest = period % step;
      period = step;
      step = rest;
    }
  }
  return period;
}

// Where the array lies within each `period` bytes: from `*start` on, for the returned width.
static int64_t find_band(const Array *array, int64_t period, int64_t *start) {
  int64_t size = dtype_size(array->dtype), width = size;
  *start = array->offset;
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    int64_t step = array->strides[axis] * size, reach = (array->shape.lengths[axis] - 1) * step;
    if (reach == 0 || (llabs(step) >= period && (step == period || step % period == 0))) continue;
    width += llabs(reach);
    if (reach < 0) *start += reach;
  }
  return width;
}

// Two columns of a matrix, or two blocks of columns, interleave without touching.
static bool interleave(const Array *a, const Array *b, int64_t gap, int64_t period) {
  if (period <= 1) return false;
  int64_t a_start, a_width = find_band(a, period, &a_start);
  int64_t b_start, b_width = find_band(b, period, &b_start);
  if (a_width + b_width > period) return false;
  int64_t phase = (gap + b_start - a_start) % period;
  if (phase < 0) phase += period;
  return phase >= a_width && period - phase >= b_width;
}

static int64_t longest_step(const Array *array, int64_t longest) {
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    if (array->shape.lengths[axis] == 1) continue;
    int64_t step = llabs(array->strides[axis]) * dtype_size(array->dtype);
    if (step > longest) longest = step;
  }
  return longest;
}

static bool has_neighbours(const Array *array) {
  int last = array->shape.ndim - 1;
  return last >= 0 && array->strides[last] == 1 && array->shape.lengths[last] > 1;
}

bool array_may_overlap(const Array *a, const Array *b) {
  int64_t gap = 0; // from the start of a's buffer to that of b's
  if (a->buffer != b->buffer) {
    // Only memory from elsewhere can be under two buffers.
    if (!a->buffer->shared || !b->buffer->shared) return false;
    gap = (intptr_t)b->buffer->block->data - (intptr_t)a->buffer->block->data;
  }
  int64_t a_low, a_high, b_low, b_high;
  array_extent(a, &a_low, &a_high);
  array_extent(b, &b_low, &b_high);
  if (a_high <= gap + b_low || gap + b_high <= a_low) return false;
  if (interleave(a, b, gap, longest_step(a, longest_step(b, 0)))) return false;
  return has_neighbours(a) || has_neighbours(b) ||
         !interleave(a, b, gap, common_period(a, common_period(b, 0)));
}

int64_t array_distinct_bytes(const Array *array) {
  int64_t bytes = dtype_size(array->dtype);
  for (int axis = 0; axis < array->shape.ndim; axis++)
    if (array->strides[axis] || !array->shape.lengths[axis]) bytes *= array->shape.lengths[axis];
  return bytes;
}

void array_broadcast_strides(const Array *array, const Shape *shape, int64_t strides[]) {
  for (int axis = shape->ndim - 1, own = array->shape.ndim - 1; axis >= 0; axis--, own--)
    strides[axis] = own >= 0 && array->shape.lengths[own] != 1 ? array->strides[own] : 0;
}

Status array_refuse_freed(void) {
  return fail("this array was freed; free or close it after its last use");
}

Status array_check_writable(const Array *array) {
  TRY(array_check(array));
  if (!array->readonly) return OK;
  return fail("cannot write to %s, which is read-only; write to a :copy() of it", array->readonly);
}

Status array_refuse_context(const Array *array, const Context *context) {
  const char *wanted = context->device->info.id;
  return fail("an operation cannot mix devices %s and %s; move an array with :to(\"%s\")", wanted,
              array_context(array)->device->info.id, wanted);
}

// An Array is a value: a layout, and one reference to a buffer. Functions that make one take an
// `Array *out` that holds nothing, and leave it holding nothing when they fail.
#pragma once

#include "array/buffer.h"
#include "array/layout.h"

typedef struct {
  Buffer *buffer; // NULL once released
  int64_t offset; // of the first element, in bytes
  DType dtype;
  const char *readonly; // NULL, or what it is that cannot be written: "a broadcast view"
  Shape shape;
  int64_t strides[MAX_AXES]; // in elements
} Array;

// Contiguous and not initialised.
Status array_create(Context *context, DType dtype, const Shape *shape, Array *out);

// The same with no block yet, for a shape that has been checked.
Status array_declare(Context *context, DType dtype, const Shape *shape, Array *out);

// Another reference to the same elements; change its layout to make a view.
static inline Array array_share(const Array *array) {
  buffer_retain(array->buffer);
  return *array;
}

// May be repeated.
static inline void array_release(Array *array) {
  Buffer *buffer = array->buffer;
  array->buffer = NULL;
  if (buffer) buffer_release(buffer);
}

static inline Context *array_context(const Array *array) { return array->buffer->context; }
static inline int64_t array_size(const Array *array) { return shape_size(&array->shape); }

// Good from the gate until the next operation.
static inline char *array_data(const Array *array) {
  return array->buffer->block->data + array->offset;
}

bool array_is_contiguous(const Array *array);

// Whether both name the same elements in the same way.
static inline bool array_same(const Array *a, const Array *b) {
  if (a->buffer != b->buffer || a->offset != b->offset || a->dtype != b->dtype ||
      !shape_equal(&a->shape, &b->shape))
    return false;
  for (int axis = 0; axis < a->shape.ndim; axis++)
    if (a->shape.lengths[axis] > 1 && a->strides[axis] != b->strides[axis]) return false;
  return true;
}

// False only where the two surely share no byte.
bool array_may_overlap(const Array *a, const Array *b);

// The bytes [*low, *high) of the buffer that hold its elements.
void array_extent(const Array *array, int64_t *low, int64_t *high);

// The bytes of its elements, counting a broadcast one once.
int64_t array_distinct_bytes(const Array *array);

// Its strides when broadcast to a shape that it fits.
void array_broadcast_strides(const Array *array, const Shape *shape, int64_t strides[]);

Status array_refuse_freed(void);
Status array_refuse_context(const Array *array, const Context *context);

// Refuse, in turn: an array that was freed, revoked or made in a finished capture; that, or a
// read-only one; that first group, or one on another device.
static inline Status array_check(const Array *array) {
  const Buffer *buffer = array->buffer;
  if (!buffer) return array_refuse_freed();
  return buffer->revoked || buffer->capture ? buffer_check(buffer) : OK;
}
Status array_check_writable(const Array *array);
static inline Status array_check_context(const Array *array, const Context *context) {
  TRY(array_check(array));
  return array_context(array) == context ? OK : array_refuse_context(array, context);
}

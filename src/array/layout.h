// Shapes and strides. Axes and positions count from 0 everywhere below the binding.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

enum { MAX_AXES = 8 };

// The most elements in an array, counting empty axes as 1, so that byte counts cannot overflow.
#define MAX_ELEMENTS (INT64_C(1) << 56)

typedef struct {
  int ndim;
  int64_t lengths[MAX_AXES];
} Shape;

typedef struct {
  char text[MAX_AXES * 22 + 4];
} ShapeText;

// "{2, 3}"
ShapeText shape_text(const Shape *shape);

// Refuses negative lengths and more than MAX_ELEMENTS.
Status shape_check(const Shape *shape);

static inline int64_t shape_size(const Shape *shape) {
  int64_t size = 1;
  for (int axis = 0; axis < shape->ndim; axis++) size *= shape->lengths[axis];
  return size;
}

static inline bool shape_equal(const Shape *a, const Shape *b) {
  if (a->ndim != b->ndim) return false;
  for (int axis = 0; axis < a->ndim; axis++)
    if (a->lengths[axis] != b->lengths[axis]) return false;
  return true;
}

// Widens `shape` by NumPy's broadcasting rule.
Status shape_broadcast(Shape *shape, const Shape *other);

static inline void row_major_strides(const Shape *shape, int64_t strides[]) {
  int64_t stride = 1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    strides[axis] = stride;
    stride *= shape->lengths[axis] ? shape->lengths[axis] : 1;
  }
}

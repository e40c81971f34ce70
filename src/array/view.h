// Views: other layouts over the same elements. Each function rewrites the layout of `view` in
// place, or leaves it alone if it refuses. None takes a reference or computes anything.
#pragma once

#include "array/array.h"

// ---- The caller has checked the axes and positions given to these.

// Drops the axis, at one position along it.
void view_fix(Array *view, int axis, int64_t position);
// Keeps `count` positions, `step` apart. With no positions, `first` may be anything.
void view_range(Array *view, int axis, int64_t first, int64_t count, int64_t step);
void view_flip(Array *view, int axis);
// The new axis i is the old axis order[i].
void view_permute(Array *view, const int order[]);
void view_reverse_axes(Array *view);
// Two axes give way to a last one, on which the second's position is `offset` past the first's.
void view_diagonal(Array *view, int first, int second, int64_t offset);
// To a shape of the same size. False if no strides can do it, so that the elements must be copied.
bool view_reshape(Array *view, const Shape *shape);

// ---- These check their own arguments.

// Adds an axis of length 1, which becomes `axis`: at most the present count of axes.
Status view_insert_axis(Array *view, int axis);
// Adds a last axis that runs through `length` positions from each one on `axis`. Read-only.
Status view_windows(Array *view, int axis, int64_t length);
// The result is read-only.
Status view_broadcast(Array *view, const Shape *shape);
// The same bytes as another dtype. A change of element size scales the last axis.
Status view_reinterpret(Array *view, DType dtype);

// Works out the one length that may be -1, and checks that the shape holds the array's elements.
Status reshape_resolve(const Array *array, Shape *shape);

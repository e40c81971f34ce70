// Moving elements between arrays and host memory, in row-major order.
#pragma once

#include "array/array.h"

Status array_upload(Context *context, DType dtype, const Shape *shape, const void *host,
                    Array *out);

// Both take any view.
Status array_read(const Array *array, void *host);
Status array_write(const Array *array, const void *host);

// A copy on any device.
Status array_move(const Array *array, Context *context, Array *out);

// One element, `offset` elements from the array's first, through the host's cached pages.
// These do not look at allow_scalar.
Status element_read(const Array *array, int64_t offset, Scalar *value);
Status element_write(const Array *array, int64_t offset, Scalar value);

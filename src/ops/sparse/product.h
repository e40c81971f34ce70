// The product of a sparse matrix and a dense one.
#pragma once

#include "array/array.h"

// Contiguous vectors, as kernels/sparse_parameters.h describes. The positions are int32 and are
// trusted, so no script may hold them.
typedef struct {
  const Array *starts, *columns, *tile_rows, *values;
} SparseMatrix;

// `dense` is a vector or a matrix with the dtype of the values, and a row for each of the columns.
Status sparse_product(const SparseMatrix *matrix, const Array *dense, Array *out);

// Factors, decompositions and solutions for batches of dense matrices. A matrix that fails is a
// fault, which the next wait reports.
#pragma once

#include "array/array.h"
#include "device/libraries/solver.h"

// Contiguous arrays, as `Matrices` describes; those that the routine does not use are NULL.
// A column-major m by n matrix has the shape {n, m}.
typedef struct {
  Routine routine;
  const Array *a, *b, *c, *values, *pivots;
  bool upper, unit, vectors;
  bool allows_singular;
} Factoring;

// Works in place. It has changed nothing that matters if it fails for lack of memory.
Status factor(const Factoring *job);

// Whether solve_small takes n by n matrices.
bool solve_is_small(DType dtype, int64_t n);

// a is {batch, n, n} and b is {batch, n, columns}, of one dtype and any strides.
Status solve_small(const Array *a, const Array *b, Array *out);

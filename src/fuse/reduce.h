// Reductions, fused with their operand. Results are the same from run to run.
#pragma once

#include "array/array.h"

typedef enum {
  REDUCE_SUM,
  REDUCE_PROD,
  REDUCE_MIN,
  REDUCE_MAX,
  REDUCE_MEAN,
  REDUCE_VAR,
  REDUCE_STD,
  REDUCE_ANY,
  REDUCE_ALL,
  REDUCE_ARGMIN, // counts from 1, in row-major order over the reduced axes
  REDUCE_ARGMAX,
  REDUCE_NORM,
} Reduction;

typedef struct {
  Reduction kind;
  unsigned axes; // a bit for each axis to reduce
  bool keepdims;
  double ddof;
} ReduceRequest;

Status reduce(const Array *array, const ReduceRequest *request, Array *out);

// For a request that covers every axis: waits, and gives the result without a download.
Status reduce_to_scalar(const Array *array, const ReduceRequest *request, Scalar *value);

// The sum of a * b, in their common dtype, over the request's axes of their broadcast shape.
// Exactly one of `out` and `value` is given.
Status reduce_dot(const Array *a, const Array *b, const ReduceRequest *request, Array *out,
                  Scalar *value);

// The dtype of a sum or product of these.
DType sum_dtype(DType dtype);

// Sums of an array's elements, weighted by a window that slides over it.
#pragma once

#include "array/array.h"
#include "correlate_parameters.h"

typedef struct {
  Shape shape;              // of the result
  int64_t before[MAX_AXES]; // how far before the array's start the first window begins
  EdgeMode edge;
  Scalar constant; // for EDGE_CONSTANT
} Correlation;

// The two arrays have the same real dtype and the result's number of axes, and are not empty.
Status correlate(const Array *array, const Array *weights, const Correlation *request, Array *out);

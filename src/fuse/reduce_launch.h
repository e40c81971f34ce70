// Lays out and launches the one kernel behind every reduction.
#pragma once

#include "array/array.h"

// The reducers of kernels/fused/reducers.cuh.
typedef enum { SUM, PRODUCT, MINIMUM, MAXIMUM, ANY, ALL, ARGMIN, ARGMAX } Reducer;

typedef struct {
  Reducer reducer;
  unsigned axes;
  DType dtype;    // of the result
  double divisor; // of a float sum
  bool root;      // take its square root last
} Fold;

// The operand is not empty. `output` is past the gate, and holds the kept axes in row-major order.
Status reduce_launch(const Array *operand, const Fold *fold, void *output);

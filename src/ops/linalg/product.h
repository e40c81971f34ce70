// Runs a planned product: with the device's library if that serves, and otherwise our own kernels.
#pragma once

#include "matmul_parameters.h"
#include "ops/linalg/matmul.h"

// All the memory is past the gate, and nothing is empty.
typedef struct {
  Context *context;
  DType dtype;
  const MatmulParameters *plan;
  MatmulOptions options;
  Epilogue epilogue;
} ProductJob;

Status product_run(const ProductJob *product);

bool product_has_library(const Context *context, DType dtype);

// The distance between lines, if each is dense and none overlaps the next; else 0.
static inline int64_t leading_length(int64_t lines, int64_t line_stride, int64_t length,
                                     int64_t stride) {
  if (length > 1 && stride != 1) return 0;
  return lines == 1 ? length : line_stride >= length ? line_stride : 0;
}

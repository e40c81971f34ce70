// Products in which one side is a vector, on wide devices.
#pragma once

#include "matmul_parameters.h"
#include "queue/builtin.h"

typedef struct {
  MatvecParameters parameters;
  Geometry geometry;
  DType dtype;
  int width;
  bool lines_are_dense;
} Matvec;

// False if the product is of another kind, or a library would do it better.
bool matvec_plan(const Context *context, DType dtype, const MatmulParameters *product,
                 Matvec *plan);
// The caller sets the plan's epilogue first.
Status matvec_run(Context *context, const Matvec *plan);

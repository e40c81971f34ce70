// Combining two ranks' elements in host memory.
#pragma once

#include "world/description.h"
#include "world/mpi.h"

typedef struct {
  DType dtype;
  Combiner op;
  size_t count;
} Arithmetic;

// The same work on types that libraries know: booleans as bytes, a complex sum as one of floats.
Arithmetic arithmetic_for(DType dtype, Combiner op, size_t bytes);

// For the result of arithmetic_for, on any dtype but a half. Integers wrap and NaNs spread, which
// MPI's own operations do not promise.
MpiCombine *combine_elements(Arithmetic arithmetic);

// A Lua number, as an integer and as a float: it stays an integer if every rank's is one.
typedef struct {
  int64_t integer, is_float;
  double real;
} Number;

MpiCombine *combine_numbers(Combiner op);

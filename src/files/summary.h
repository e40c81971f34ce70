// Shrinks a vector or matrix to a small grid, for a plot. Every element counts, so no spike is
// lost.
#pragma once

#include "array/array.h"

// Of the finite values that fall in a cell. With none, only `count` has a meaning.
typedef struct {
  int64_t count;
  double low, high, mean, first, last;
} Cell;

typedef struct {
  int64_t rows, columns; // from 1 to the array's own; a vector has one row
  Cell *cells;           // row by row
} Summary;

Status summarize(const Array *array, const Summary *summary);

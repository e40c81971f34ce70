// The two ways to sort contiguous rows.
#pragma once

#include "ops/sort/sort.h"

// The memory is past the gate, and there is at least one element.
typedef struct {
  Context *context;
  DType dtype; // never bool
  SortResult result;
  int64_t rows, length;
  char *keys, *out;
} RowSort;

// With our own kernels: any rows, on any device.
Status merge_sort(const RowSort *job);

// With the device's library, one row after another.
bool radix_sort_suits(const RowSort *job);
Status radix_sort(const RowSort *job);

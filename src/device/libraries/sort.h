// Radix sorts: CUB's on a GPU, our own on the CPU. Both are stable and ascending.
#pragma once

#include "device/device.h"

// One row, which may carry a value with each key.
// Floats are ordered by sign and bits, except that -0 equals 0: negative NaNs come first.
typedef struct {
  DType dtype;   // uint32 or uint64; without values, also float32 or float64
  int key_bits;  // how many of the low bits decide the order
  int64_t count; // at most INT32_MAX
  const void *keys;
  void *sorted_keys;
  bool has_values;
  const uint32_t *values;
  uint32_t *sorted_values;
} Sort;

// Contiguous rows of integers or real floats, each sorted as `sort` promises: NaNs come last.
typedef struct {
  DType dtype;
  int64_t rows, length; // a length is at most INT32_MAX
  const void *keys;
  void *out;
  bool positions; // `out` takes where each element was, as int64 from 1
} SortRows;

struct SortLibrary {
  // A failure may withdraw the library from the device.
  Status (*sort)(Device *device, const Sort *sort, LibraryCall *call);
  Status (*sort_rows)(Device *device, const SortRows *rows, LibraryCall *call); // may be NULL
};

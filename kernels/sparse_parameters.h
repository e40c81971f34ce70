// The parameters of the kernels in sparse.cuh, shared with the host.
#pragma once

enum { SPARSE_THREADS = 256, SPARSE_TILE = 2048 };

// out[rows, width] = matrix dense, where both dense and out are row-major. Positions count from 0.
//
// Lay the entries out in order, with one more step at the end of each row. A tile is SPARSE_TILE of
// those steps, and `tile_rows` has the row in which each starts, and lastly the count of rows.
typedef struct {
  const int *starts, *columns, *tile_rows;
  const void *values, *dense;
  void *out;
  void *carries; // for each tile, its sum for the row that it leaves unfinished
  long long width;
  int rows, entries, tiles;
} SparseParameters;

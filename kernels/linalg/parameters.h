// The parameters of the kernels for dense linear algebra, shared with the host and its libraries.
#pragma once

#include "fault_record.h"

enum {
  LINALG_THREADS = 128,
  LINALG_TEAM_COLUMNS = 32, // of a right-hand side, that one block solves
  LINALG_SMALL_COLUMNS = 8, // and one thread of solve_small
  BLOCKED_LU_ROWS = 512,    // at most, since each has a thread
  BLOCKED_LU_STRIP = 4,     // the columns that a block updates or solves
  CHOLESKY_TILE = 64,
  CHOLESKY_THREADS = 256,
};

// A batch of packed column-major matrices, overwritten as LAPACK does. Each `a` is m by n.
// libraries/solver.h says what else each routine uses.
typedef struct {
  void *a, *b, *c, *values;
  int *pivots; // from 1
  int *info;   // for each matrix, 0 unless it failed
  long long batch;
  int m, n, k;
  int upper, unit; // which triangle of `a` counts, and whether its diagonal is taken as ones
  int vectors;     // whether they are wanted as well as the values
} Matrices;

typedef struct {
  const void *data;
  long long batch_stride, row_stride, column_stride;
} StridedMatrices;

// a x = b, where x is row-major and has `columns`.
typedef struct {
  StridedMatrices a, b;
  void *x;
  int *info;
  long long batch, columns;
} SmallSystems;

typedef struct {
  const int *info;
  long long batch;
  unsigned *tickets;
  unsigned kind;
  FaultLink fault;
} ReportParameters;

// The parameters of the kernels in matmul.cuh, shared with the host.
#pragma once

enum {
  MATMUL_BATCH_AXES = 6,
  MATMUL_TILE = 64, // each block computes this square of the product at a time
  MATMUL_SIDE = 16, // and on a GPU is this square of threads
};

// Strides count elements.
typedef struct {
  const void *data;
  long long row_stride, column_stride, batch_strides[MATMUL_BATCH_AXES];
} MatmulOperand;

// c[m, n] = a[m, k] b[k, n] at each position of the batch axes. c is contiguous.
typedef struct {
  MatmulOperand a, b;
  void *c;
  long long m, n, k;
  long long batch_axes, batch_lengths[MATMUL_BATCH_AXES];
  long long tiles; // over the whole batch
} MatmulParameters;

enum { EPILOGUE_ADDENDS = 2 }; // a bias and a residual

// Element i of the result meets data[i % period].
typedef struct {
  const void *data; // NULL for none
  long long period;
} Addend;

// What follows a product of real floats, in this order.
typedef struct {
  double scale; // 1 for none
  Addend addends[EPILOGUE_ADDENDS];
  int rectifies; // takes the maximum with 0
} Epilogue;

typedef struct {
  void *c;
  long long size;
  Epilogue epilogue;
} FinishParameters;

typedef struct {
  float *square;
  long long side;
} MirrorParameters;

enum { MIRROR_TILE = 32, MIRROR_ROWS_AT_ONCE = 8 };
enum { FINISH_THREADS = 256, MATVEC_DOT_THREADS = 256, MATVEC_STRIP_THREADS = 512 };
enum { FEW_ROWS = 8, FEW_ROWS_LANES = 8, FEW_ROWS_THREADS = 512 };

// For matvec.cuh: out[line] is the sum over `depth` of matrix * vector, for each blockIdx.y.
// Either a line is dense, or the lines are; `leading` is the stride of the other axis.
typedef struct {
  const void *matrix, *vector;
  void *out;
  long long lines, leading, vector_stride, matrix_batch_stride, vector_batch_stride;
  int depth;
  Epilogue epilogue;
} MatvecParameters;

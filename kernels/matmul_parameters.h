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

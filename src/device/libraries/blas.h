// Products of dense matrices: cuBLAS on a GPU, OpenBLAS on the CPU.
#pragma once

#include "device/device.h"

typedef struct {
  const void *data;
  bool transposed;
  int64_t leading, batch_stride;
} MatmulMatrices;

// Row-major c[m, n] = a[m, k] b[k, n], `batch` times. Strides count elements; c is contiguous.
typedef struct {
  DType dtype;
  int64_t m, n, k, batch;
  MatmulMatrices a, b;
  void *c;
  bool tf32;      // float32 operands may be rounded to 11 bits
  bool is_frugal; // it may have no workspace
} Matmul;

// Both libraries count in int.
static inline bool matmul_fits_int(const Matmul *matmul) {
  const int64_t sizes[] = {matmul->m,     matmul->n,         matmul->k,
                           matmul->batch, matmul->a.leading, matmul->b.leading};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    if (sizes[i] < 1 || sizes[i] > INT32_MAX) return false;
  return true;
}

// The factor 1, as both libraries take it for products of this dtype.
static inline const void *blas_one(DType dtype) {
  static const float NARROW[2] = {1};
  static const double WIDE[2] = {1};
  return dtype_real(dtype) == FLOAT64 ? (const void *)WIDE : NARROW;
}

struct BlasLibrary {
  // Whether the library is there, and multiplies this dtype.
  bool (*takes)(Device *device, DType dtype);
  // FAILED, here or from the call, leaves the product to our own kernel.
  Status (*multiply)(Device *device, const Matmul *matmul, LibraryCall *call);
  // May be NULL. For a float32 `a` that is the transpose of `b`: only c[i, j] where i <= j.
  Status (*multiply_half)(Device *device, const Matmul *matmul, LibraryCall *call);
};

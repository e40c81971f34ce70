// Factors and decompositions of dense matrices: cuSOLVER on a GPU, LAPACK on the CPU.
#pragma once

#include "device/device.h"
#include "linalg/parameters.h"

// With what each uses of `Matrices` besides a and info. "Short" is the lesser of m and n.
typedef enum {
  ROUTINE_LU,         // pivots (short)
  ROUTINE_LU_SOLVE,   // pivots, b (n by k)
  ROUTINE_TRIANGULAR, // b (n by k), upper, unit
  ROUTINE_CHOLESKY,   // in the lower triangle
  ROUTINE_QR,         // values (short): the reflectors' factors
  ROUTINE_FORM_Q,     // values (k), for the reflectors in the first k columns
  ROUTINE_EIGH,       // of the lower triangle: values (n, real), and vectors in a
  ROUTINE_SVD,        // of square matrices: values (n, real), and vectors in b (u) and c (v')
  ROUTINE_EIG,        // values (n, complex), and vectors in b, a real matrix's packed in pairs
  ROUTINE_ORDER_ROWS, // only as our own kernel: pivots, values (m, int64)
  ROUTINE_COUNT,
} Routine;

// No matrix is empty, or has more than INT32_MAX elements.
typedef struct {
  Routine routine;
  DType dtype; // float32, float64, complex64 or complex128
  Matrices matrices;
} Problem;

struct SolverLibrary {
  Status (*solve)(Device *device, const Problem *problem, LibraryCall *call);
};

// Both libraries have a function for each dtype, named with S, D, C and Z in this order.
static inline int problem_letter(const Problem *problem) {
  return 2 * dtype_is_complex(problem->dtype) + (dtype_real(problem->dtype) == FLOAT64);
}

// The batch from that matrix on.
Matrices problem_from(const Problem *problem, int64_t index);

// Matrix products, by the rules of NumPy's matmul.
#pragma once

#include "array/array.h"

typedef struct {
  bool tf32; // float32 operands may be rounded to 11 bits
} MatmulOptions;

// Of vectors, matrices or batches of matrices, but not of two vectors.
Status matmul_with(const Array *a, const Array *b, MatmulOptions options, Array *out);

static inline Status matmul(const Array *a, const Array *b, Array *out) {
  return matmul_with(a, b, (MatmulOptions){0}, out);
}

// Of two vectors: waits, and gives the result.
Status matmul_vectors(const Array *a, const Array *b, Scalar *value);

// Matrix products, by the rules of NumPy's matmul.
#pragma once

#include "array/array.h"

// Of vectors, matrices or batches of matrices, but not of two vectors.
Status matmul(const Array *a, const Array *b, Array *out);

// Of two vectors: waits, and gives the result.
Status matmul_vectors(const Array *a, const Array *b, Scalar *value);

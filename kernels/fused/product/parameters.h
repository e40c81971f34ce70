// The parameters of the kernel in kernel.cuh, shared with the host.
#pragma once

// A block computes one tile of the product at a time. The two blocks of a cluster take tiles that
// lie one above the other, and share the loads of their columns.
enum { PRODUCT_ROWS = 128, PRODUCT_COLUMNS = 256, PRODUCT_CLUSTER = 2, PRODUCT_THREADS = 384 };

enum {
  BOX_SIDE = 64, // of the squares in which the operands are loaded
  PRODUCT_STAGES = 3,
  PRODUCT_SHARED_BYTES = 2 * PRODUCT_STAGES * (PRODUCT_ROWS + PRODUCT_COLUMNS) * BOX_SIDE +
                         2 * PRODUCT_ROWS * PRODUCT_COLUMNS + 1024,
};

// Two-byte elements in dense lines, which start `leading` elements apart.
typedef struct {
  const void *data;
  long long lines, length, leading;
} DenseLines;

// What a device needs to load boxes of such a matrix.
typedef union __attribute__((aligned(64))) {
  char encoded[128]; // a CUtensorMap
  DenseLines plain;
} BoxMap;

typedef struct {
  BoxMap a, b;
  unsigned rows, columns, depth;
} ProductParameters;

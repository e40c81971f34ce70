// Writes, compiles and launches the kernel of an expression over lists.
#pragma once

#include "list/parameters.h"
#include "ops/list/term.h"

typedef struct {
  const char *name;    // what profiles show
  const char *reducer; // in kernels/list/reduce.cuh, or NULL to store the expression
  DType output;
  uint32_t blocks;
  ListParameters parameters; // but for the tiles
} ListKernel;

// Computes the walk's last step. Passes the gate for the inputs; the caller does so for the memory
// in the parameters.
Status list_launch(const TermWalk *walk, Tiling *tiling, const ListKernel *kernel);

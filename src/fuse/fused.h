// Lets any built-in kernel take an array, a view or a pending expression as its input, in row-major
// order and with no temporary. The kernel's file is compiled after a generated gpulua::Source (see
// kernels/fused/source.cuh), and the kernel takes (Source, its own struct of parameters).
#pragma once

#include "array/array.h"
#include "queue/builtin.h"

enum { FUSED_PARAMETER_BYTES = 400 };

typedef struct {
  const char *name; // what profiles and faults show
  const char *file, *entry;
  Geometry geometry;
  const void *parameters; // aligned to at most 8; or if the geometry has offsets, they come first
  size_t parameter_bytes;
} FusedKernel;

// Passes the gate for the input; the caller does so for the memory in its own parameters.
// The input is not empty.
Status fused_launch(const Array *input, const FusedKernel *kernel);

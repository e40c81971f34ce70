// Cholesky factors by kernels/linalg/tiled_cholesky.cuh.
#pragma once

#include "device/libraries/solver.h"
#include "queue/builtin.h"

bool tiled_cholesky_serves(const Context *context, const Problem *problem);

// It only ever sets a matrix's info, so that must start at 0.
Status tiled_cholesky_run(Context *context, Matrices p);

// LU factors and solves by kernels/linalg/blocked_lu.cuh.
#pragma once

#include "device/libraries/solver.h"
#include "queue/builtin.h"

bool blocked_lu_serves(const Context *context, const Problem *problem);
Status blocked_lu_run(Context *context, const Problem *problem);

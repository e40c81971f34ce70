// Which programs compute on several small elements at once; see kernels/fused/packed.cuh.
#pragma once

#include "fuse/space.h"

// Whether the kernels have the operation for packed elements of that dtype.
bool has_packed_form(int op, DType dtype);

// For a finished space with no reductions.
bool can_pack(const Space *space);

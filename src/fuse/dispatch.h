// Finds or compiles the kernel for a program in a finished space, and launches it.
#pragma once

#include "fuse/fused.h"
#include "fuse/space.h"

// The program has all its addresses.
Status dispatch(const Space *space, const FusedKernel *kernel);

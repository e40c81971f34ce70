// Turns a program and its space into a kernel, and launches it.
#pragma once

#include "fuse/fused.h"
#include "fuse/space.h"

// The program has passed the gate, and the space is finished.
Status program_launch(const Program *program, const Space *space, const FusedKernel *kernel);

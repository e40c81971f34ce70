// Writes the CUDA for a program in a finished space.
#pragma once

#include "base/text.h"
#include "fuse/space.h"

// `file`, under kernels/, holds the kernel that runs the program, and is included last.
void write_kernel(Text *text, const Space *space, const char *file);

// As kernels/fused/reducers.cuh spells it, and as a profile shows it.
const char *reducer_type(Reducer reducer);
const char *reducer_name(Reducer reducer);

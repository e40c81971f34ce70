// Writes the CUDA for a program in a finished space.
#pragma once

#include "base/text.h"
#include "fuse/space.h"

// `file`, under kernels/, holds the kernel that runs the program, and is included last.
void write_kernel(Text *text, const Space *space, const char *file);

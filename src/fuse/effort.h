// Which fused kernels can do without the compiler's full effort.
#pragma once

#include "fuse/space.h"

// A quick compile leaves more arithmetic on addresses, calls what it could inline, and keeps small
// arrays in memory. That costs little in a loop that takes whole words straight from memory, and
// has few steps.
bool can_compile_quickly(const Space *space);

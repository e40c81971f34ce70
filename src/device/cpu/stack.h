// Moving between a thread's own stack and the one that kernels run on. Only code that sanitizers do
// not see runs on the second, so to them each of these is a plain call.
#pragma once

#include <stddef.h>

#include "cpu/protocol.h"

#if defined(__x86_64__) && !defined(GPULUA_PORTABLE_STACKS)
#define STACK_ASSEMBLY 1
enum { STACK_MARGIN = 0 };
#else
enum { STACK_MARGIN = 512 }; // bytes below a saved position that may still be in use
#endif

// Saves the position in *from, and carries on at `to`.
void gpulua_stack_switch(void **from, void *to);

// Saves the position in *from, and calls `entry`, which must not return, on the empty stack.
void gpulua_stack_start(void **from, char *stack, size_t bytes, void (*entry)(GpuluaBlock *),
                        GpuluaBlock *block);

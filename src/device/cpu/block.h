// Runs the threads of one block, in turns, on one host thread.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/status.h"
#include "device/cpu/warp.h"

enum { BLOCK_THREADS = 1024 };

// Start from {0}, and set the stack. It can be used again after any failure.
typedef struct {
  GpuluaBlock shared_with_kernel;
  char *stack;
  size_t stack_bytes;

  Warp warps[BLOCK_THREADS / WARP_SIZE];
  unsigned warp_count; // of those in use; 0 until a thread waits
  // What each waiting thread had on the stack, in slots of one size.
  char *saved;
  size_t slot_bytes;
  uint32_t saved_bytes[BLOCK_THREADS];
} Block;

// The caller sets the geometry and parameters in `shared_with_kernel`. A block whose threads spin
// gives up, with OK, once `cancelled` is set.
Status block_run(Block *block, const GpuluaKernel *kernel, const atomic_bool *cancelled);

// Fails with the cause and the block that it happened in.
Status block_fail(const Block *block, const char *cause, const char *advice);
void block_free(Block *block);

// What a host thread needs in order to run blocks: their stack, and a way back from a fault.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/cpu/block.h"

typedef struct Executor Executor;

// One launch, shared by the threads that run it.
typedef struct {
  const GpuluaKernel *kernel;
  const uint32_t *grid, *block;
  const void *parameters;
  bool catch_faults;
  atomic_bool cancelled;
} Work;

// The signals that a kernel can raise, ended by 0.
extern const int FAULT_SIGNALS[];

// The calling thread's, made on first use and freed when the thread ends.
Status executor_get(Executor **executor);

// Runs the blocks from `first` up to `end`, in order, with x varying fastest.
Status executor_run(Executor *executor, const Work *work, uint64_t first, uint64_t end);

// Changing the arguments of a CUDA graph's nodes costs a seventh of launching them. So when the
// launch thread falls behind, and the commands ahead are of kinds that it has met in that order
// before, it runs them as one graph.
#pragma once

#include "device/cuda/driver.h"
#include "device/device.h"

enum { BATCH_LENGTH = 16, BATCH_SLOTS = 256 };

typedef struct {
  uint64_t digest;
  int sightings; // negative once the driver has refused it
  CUgraph graph;
  CUgraphExec runnable;
  CUgraphNode nodes[BATCH_LENGTH];
} Batch;

// Start from zeros. The context is current in each call.
typedef struct {
  Batch slots[BATCH_SLOTS];
} Batches;

// Work that takes the GPU longer than a launch takes the host only starts later from a graph.
bool batch_may_hold(const Command *command);

// A graph that does what the commands do, or NULL. Each is one that gpu_can_issue.
CUgraphExec batches_find(Batches *batches, CUcontext context, CUstream stream,
                         const Command *const commands[BATCH_LENGTH]);

void batches_clear(Batches *batches);

// A loop asks for the same lowerings on every turn. Copying one, and giving it this turn's nodes,
// constants and addresses, takes a fraction of the time of making it.
#pragma once

#include "base/map.h"
#include "fuse/lower/sketch.h"

// Start from zeros.
typedef struct {
  Map by_sketch;
  size_t bytes;
  unsigned misses; // since the last hit
  Sketch sketch;
} Recall;

// Does what `lower` does, outside gpu.explain.
bool lower_or_recall(Recall *recall, Lowering *lowering, Context *context, Node *const roots[],
                     int count, const Array *target);

void recall_forget(Recall *recall);

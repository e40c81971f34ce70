// All that the lowering of some graphs depends on, as words to compare. Their constants and the
// addresses of what they read are left out, so each turn of a loop has the sketch of the last.
#pragma once

#include "fuse/lower/lower.h"

enum { SKETCH_NODES = 256, SKETCH_WORDS = 4096 };

typedef struct {
  uint64_t walk;
  uint32_t plan;
  int node_count, word_count, buffer_count;
  Node *nodes[SKETCH_NODES];
  const Array *first_loads[MOST_INPUTS]; // of each buffer
  uint64_t words[SKETCH_WORDS];
} Sketch;

// For a call of `lower`. False if the graphs are too large, or hold a node whose program has more
// of its own than constants, such as a draw or one that can fault.
bool sketch_make(Sketch *sketch, const Lowering *lowering, Context *context, Node *const roots[],
                 int count, const Array *target);

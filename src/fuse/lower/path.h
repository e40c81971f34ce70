// What the lowering of each kind of node shares. A Value of 0 means that there was an obstacle.
#pragma once

#include "fuse/lower/lower.h"

// How a node is reached.
typedef struct {
  int place; // -1 after an obstacle
  bool is_whole, was_computed;
} Path;

static inline Value stop(Lowering *lowering, Obstacle obstacle, Node *blamed) {
  if (lowering->obstacle) return 0;
  lowering->obstacle = obstacle;
  lowering->blamed = blamed;
  return 0;
}

// Only a view can lead to a place that strides cannot follow, and storing its operand mends that.
static inline bool move(Lowering *lowering, const Place *from, const Shape *shape,
                        const int64_t strides[], Place *to) {
  if (place_through(from, &lowering->program.shape, shape, strides, to)) return true;
  return stop(lowering, NO_STRIDES, lowering->under_view);
}

Value lower_at(Lowering *lowering, Node *node, const Place *place, Path path);
Use add_link(Program *program, const Node *node);

// ---- orders.c

Value lower_view(Lowering *lowering, Node *node, Path path);
Value lower_pad(Lowering *lowering, Node *node, Value constant, Path path);
Value lower_join(Lowering *lowering, Node *node, Path path);
Value lower_gather(Lowering *lowering, Node *node, Path path);

// ---- reductions.c

Value lower_reduction(Lowering *lowering, Node *node, Value scale, Path path);

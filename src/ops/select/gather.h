// Reading and writing at positions that an integer array holds. Positions count from 1, or from the
// end when negative. A bad one is an error by the next wait, at the runtime's current site; it
// reads zero and writes nothing.
#pragma once

#include "fuse/operation.h"

typedef struct {
  const Array *array;
  int axis; // the first axis that they fix
  // Whether the array's last axis holds the coordinates of one position, which fixes that many
  // axes. If not, each element is a position on one axis.
  bool in_rows;
  // Whether they have the array's own shape but for `axis`, and each keeps to its line along it.
  bool along;
} Positions;

typedef enum { SCATTER_REPLACE, SCATTER_ADD, SCATTER_MAX, SCATTER_MIN } ScatterMode;

// A new array, in which the fixed axes give way to the positions' own.
Status gather(const Array *array, Positions positions, Array *out);

// `source` is broadcast to the shape that gather would give. The three arrays may overlap.
Status scatter(const Array *target, Positions positions, Operand source, ScatterMode mode);

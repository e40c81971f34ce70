// Indexing by an array. The selector covers the view's axes from `axis` on: a bool mask covers as
// many as it has, and an integer array of any shape covers one. Positions count from 1, or from the
// end when negative; a bad one is an error by the next wait, at the runtime's current site.
#pragma once

#include "fuse/operation.h"

// A read-only copy, in which the covered axes give way to the selector's shape, or for a mask to
// one axis of the elements that it keeps. A mask waits for their count.
Status select_read(const Array *view, int axis, const Array *selector, Array *out);

// Writes a value, or an array broadcast to the shape that select_read would give. Of repeated
// positions one write wins. The three arrays may overlap.
Status select_write(const Array *view, int axis, const Array *selector, Operand source);

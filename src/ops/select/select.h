// Indexing by an array. The selector is Positions, whose array may also be a bool mask, which
// covers as many axes as it has. Positions count from 1, or from the end when negative; a bad one
// is an error by the next wait, at the runtime's current site.
#pragma once

#include "ops/select/gather.h"

// A read-only copy, in which the covered axes give way to the selector's shape, or for a mask to
// one axis of the elements that it keeps. A mask waits for their count.
Status select_read(const Array *view, Positions selector, Array *out);

// Writes a value, or an array broadcast to the shape that select_read would give. Of repeated
// positions one write wins. The three arrays may overlap.
Status select_write(const Array *view, Positions selector, Operand source);

// Refuses a mask whose shape is not that of the axes that it covers.
Status select_check_mask(const Array *view, int axis, const Array *mask);

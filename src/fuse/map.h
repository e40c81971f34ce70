// Lays out and launches a program with no reductions.
#pragma once

#include "fuse/program.h"
#include "fuse/rim.h"

// It has all its addresses. An output may overlap an input only position for position.
Status map_launch(const Program *program);

// The same and rim_copy, in one launch where a kernel can do both.
Status map_launch_with_rim(const Program *program, const Rim *rim);

// With no planning: writes a constant, or a stored array, to each element of the target. Both
// arrays have passed the gate, and do not overlap.
Status map_fill(const Array *target, Element value);
Status map_copy(const Array *target, const Array *source);

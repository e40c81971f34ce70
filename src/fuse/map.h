// Computes a program at each position of a target.
#pragma once

#include "fuse/program.h"

// Both have passed the gate. The target may overlap an input only as that same view.
Status map_program(const Program *program, const Array *target);

// Into a new buffer, which is ready to be written.
Status map_node(Node *node, const Array *target);

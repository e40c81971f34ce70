// Lays out and launches a program with one phase of reductions, and outputs for each row.
#pragma once

#include "fuse/space.h"

// It has all its addresses.
Status reduce_launch(const Program *program);

// Starts a space whose part KEPT numbers the rows, and whose part REDUCED runs along them.
enum { KEPT, REDUCED };
void space_start_rows(Space *space, const Program *program);

// The name of a program's last reduction, for profiles.
const char *reduction_name(const Program *program);

// A parcel is contiguous memory that an engine sends or fills: one part, or a part for each rank.
// It is an array's own memory where that will do. Otherwise arrays are packed into it, and for MPI
// a GPU's parcel has a copy on the host.
#pragma once

#include "pieces_parameters.h"
#include "queue/context.h"

typedef struct {
  Piece *pieces; // NULL where this rank has no such parcel
  size_t piece_count;
  size_t parts, part_bytes;
  char *data; // as the engine sees it
  // Each of these is NULL if it is not needed.
  Block *packed, *table, *on_host;
} Parcel;

// Takes all that the other calls need. The pieces lack only their first blocks.
Status parcel_open(Context *context, Parcel *parcel, bool for_host);

// From the arrays to `data`, and back.
Status parcel_load(Context *context, const Parcel *parcel);
Status parcel_unload(Context *context, const Parcel *parcel);

void parcel_close(Context *context, Parcel *parcel);

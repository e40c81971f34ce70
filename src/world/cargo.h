// Lays a message out for its engine. Each array becomes a leg of the journey (two for a halo), and
// legs travel in bundles: a large one alone, and the small ones of each dtype together. That
// depends on the description alone, so ranks that agree have the same bundles.
#pragma once

#include "world/collective.h"
#include "world/engine.h"
#include "world/parcel.h"

typedef enum { OUTBOUND, INBOUND, WAY_COUNT } Way;

// A halo's legs go to the next rank or to the previous one. All others are FORWARD.
typedef enum { FORWARD, BACKWARD, HEADING_COUNT } Heading;

typedef struct {
  DType dtype;
  Heading heading;
  size_t leg_count, part_bytes;
  bool has[WAY_COUNT];
  bool in_place; // the outbound parcel is also the inbound one
  Parcel parcels[WAY_COUNT];
} Bundle;

// Kept from one call to the next, so that a call allocates nothing.
typedef struct Cargo {
  Context *context;
  const Engine *engine;
  struct Leg *legs;
  Bundle *bundles;
  Piece *pieces;
  Array *temporaries;
  size_t leg_count, bundle_count, temporary_count;
  size_t leg_capacity, bundle_capacity, piece_capacity, temporary_capacity;
} Cargo;

// Passes every array through the gate, and fills the outbound parcels. Set `context` and `engine`
// first, and call cargo_clear afterwards even if this fails.
Status cargo_load(Cargo *cargo, const World *world, const Message *message);

// Writes what has come to its arrays.
Status cargo_unload(Cargo *cargo);

void cargo_clear(Cargo *cargo);
void cargo_free(Cargo *cargo);

// The rank that a halo's leg goes to, or NOBODY.
int halo_neighbour(const World *world, const Request *request, Heading heading);

static inline Heading heading_reversed(Heading heading) {
  return heading == FORWARD ? BACKWARD : FORWARD;
}

static inline Parcel *bundle_inbound(Bundle *bundle) {
  return &bundle->parcels[bundle->in_place ? OUTBOUND : INBOUND];
}

// Runs one call of a world, on any number of arrays.
#pragma once

#include "array/array.h"
#include "world/description.h"
#include "world/world.h"

// An array of the script's, and the new one that answers it. Either may be NULL.
typedef struct {
  const Array *given, *result;
} Item;

typedef struct {
  Text description;
  Item *items; // one for each of its arrays
  size_t count, capacity;
  int peer; // of a send or recv
} Message;

// Checks the given arrays of a complete message, and sets its place.
Status message_seal(const World *world, Message *message);

// Where a rank that gave no arrays makes its results.
Status message_context(const World *world, const Message *message, Context **context);

// Of the result for an array of this shape.
Status message_result_shape(const World *world, const Message *message, Shape *shape);

// All that can run out of memory comes before the ranks meet, and only then is the result
// DEVICE_FULL. So a call that gives it may be repeated, unseen by the other ranks.
Status collective_run(World *world, const Message *message);

// An allreduce, reduce or broadcast of a Lua number, whose result every rank gets.
Status collective_number(World *world, const Message *message, Scalar *value);

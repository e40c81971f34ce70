// The one place where a rank waits for another that may never come.
#pragma once

#include "world/description.h"
#include "world/world.h"

typedef struct {
  Channel channel;
  int peer;
  Pattern pattern; // what the script called
} Meeting;

// Sends `out` unless it is NULL, and receives `in` likewise. Where ranks wait for each other in a
// circle, it breaks the job with a message that names them; both buffers must then stay for good.
Status trade_envelopes(World *world, Meeting meeting, const void *out, size_t out_bytes, void *in,
                       size_t in_capacity);

// Takes the notices that have come, for a rank that is not waiting.
Status discard_notices(Job *job);

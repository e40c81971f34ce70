// The one place where a rank waits for another that may never come.
#pragma once

#include <stdalign.h>

#include "world/description.h"
#include "world/world.h"

typedef struct {
  Channel channel;
  int peer;
  Pattern pattern; // what the script called
} Meeting;

enum { RIDER_BYTES = 8 << 10 };

typedef struct {
  uint64_t signature; // the description's hash
  // Among all: whether any differed. In a pair: what this side does.
  enum { AGREED, DISAGREED, SENDING, RECEIVING, ASKING } state;
  uint32_t rider_bytes;
  alignas(16) char rider[RIDER_BYTES];
} Envelope;

// Sends `out` unless it is NULL, and receives `in` likewise. Where ranks wait for each other in a
// circle, it breaks the job with a message that names them; both buffers must then stay for good.
Status trade_envelopes(World *world, Meeting meeting, const Envelope *out, Envelope *in);

// Takes the notices that have come, for a rank that is not waiting.
Status discard_notices(Job *job);

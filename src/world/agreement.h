// Every call begins with the ranks comparing their descriptions of it, in a way that is the same
// for all calls. So ranks that disagree all get an error, and are still in step afterwards.
#pragma once

#include "world/description.h"
#include "world/waiting.h"

// A small reduction rides along with the comparison, which is then its only message.
typedef struct {
  const void *from;
  void *to; // NULL on a rank that does not want the result
  size_t bytes;
  int count;
  MpiCombine *combine;
} Rider;

Status agreement_open(Job *job);

// With all the world. `rider` may be NULL.
Status agree(World *world, const Text *description, const Rider *rider);

// For a call that has no argument.
Status agree_on(World *world, Pattern pattern);

// A send with its recv.
Status agree_with(World *world, int peer, const Text *description);

// For a recv that has no arrays yet: replaces its description with that of the peer's send.
Status ask_for_description(World *world, int peer, Text *description);

// Once all have agreed to: the root's description takes the place of the others'.
Status broadcast_description(World *world, int root, Text *description);

// The lanes of one warp that are waiting, and the operations that they meet at.
#pragma once

#include <stdint.h>

#include "cpu/protocol.h"

enum { WARP_SIZE = 32 };

// A lane that is in none of the sets has exited, or never was.
typedef struct {
  uint32_t ready, at_barrier, at_operation;
  GpuluaRequest requests[WARP_SIZE];
} Warp;

#define FOR_EACH_LANE(lane, set)                                                                   \
  for (uint32_t lane##_left = (set), lane;                                                         \
       lane##_left && (lane = (uint32_t)__builtin_ctz(lane##_left), 1);                            \
       lane##_left &= lane##_left - 1)

// Answers every operation that all of its lanes have reached, and makes those lanes ready.
void warp_resolve(Warp *warp);

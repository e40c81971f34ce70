// The parameters of the kernel in ramp.cuh, shared with the host.
#pragma once

typedef struct {
  void *out;
  long long count, per_block;
  long long whole_first, whole_step; // for integers, which a double would round
  double first, step, last;          // otherwise
  int is_whole, rounds_down;
} RampParameters;

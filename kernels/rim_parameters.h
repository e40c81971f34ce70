// Shared by src/fuse/rim.c and rim.cuh. Everything counts elements.
#pragma once

enum { RIM_AXES = 8, RIM_ENDS = 2, RIM_THREADS = 256 };

// Runs of equal length.
typedef struct {
  long long start, run, count;
} RimGap;

// After the gaps at the buffer's two ends comes one for each axis, with a run between each two
// neighbours along it.
typedef struct {
  void *to;
  const void *from;
  int axes;
  unsigned first_block; // of the grid, that copies
  long long lengths[RIM_AXES], strides[RIM_AXES];
  RimGap gaps[RIM_ENDS + RIM_AXES];
} RimParameters;

// Shared by src/fuse/rim.c and rim.cuh. Everything counts elements.
#pragma once

enum { RIM_AXES = 8 };

// Runs of equal length: one between each two neighbours along the last of the first `axes` axes.
typedef struct {
  long long start, run, count, axes;
} RimGap;

typedef struct {
  void *to;
  const void *from;
  long long lengths[RIM_AXES], strides[RIM_AXES];
  RimGap gaps[RIM_AXES + 2];
} RimParameters;
